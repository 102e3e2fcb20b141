// The views, in the order of their tabs. The first is shown at the start.
import type { View } from "../shell/view";
import { Compare } from "./compare/compare";
import { Hang } from "./hang/hang";
import { LogicalTime } from "./logical/logical";
import { Mesh } from "./mesh/mesh";
import { Messages } from "./messages/messages";
import { Overview } from "./overview/overview";
import { Patterns } from "./patterns/patterns";
import { Profile } from "./profile/profile";
import { Resources } from "./resources/resources";
import { Source } from "./source/source";
import { States } from "./states/states";
import { Timeline } from "./timeline/timeline";

// prettier-ignore
export const views: View[] = [
  { id: "overview", title: "Overview", component: Overview },
  { id: "timeline", title: "Timeline", component: Timeline },
  { id: "logical", title: "Logical time", component: LogicalTime },
  { id: "patterns", title: "Patterns", component: Patterns },
  { id: "source", title: "Source", component: Source },
  { id: "messages", title: "Messages", component: Messages },
  { id: "profile", title: "Profile", component: Profile },
  { id: "io", title: "I/O and paging", component: Resources, applies: (trace) => trace.has_io || trace.has_paging || trace.has_probes },
  { id: "mesh", title: "Mesh", component: Mesh, applies: (trace) => trace.has_mesh, leads: (trace) => !trace.has_calls },
  { id: "states", title: "States", component: States, leads: (trace) => !trace.has_calls && !trace.has_mesh },
  { id: "hang", title: "Hang", component: Hang, applies: (trace) => !trace.complete },
  { id: "compare", title: "Compare", component: Compare },
];
