// The views, in the order of their tabs. The first is shown at the start.
import type { View } from "../shell/view";
import { LogicalTime } from "./logical/logical";
import { Timeline } from "./timeline/timeline";

// prettier-ignore
export const views: View[] = [
  { id: "timeline", title: "Timeline", component: Timeline },
  { id: "logical", title: "Logical time", component: LogicalTime },
];
