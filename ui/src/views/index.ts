// The views, in the order of their tabs. The first is shown at the start.
import { allParts, type Part } from "../shell/selection";
import type { View } from "../shell/view";
import { Analyses } from "./analyses/analyses";
import { Compare } from "./compare/compare";
import { Hang } from "./hang/hang";
import { LogicalTime } from "./logical/logical";
import { Mesh } from "./mesh/mesh";
import { Messages } from "./messages/messages";
import { Overview } from "./overview/overview";
import { Patterns } from "./patterns/patterns";
import { Profile } from "./profile/profile";
import { Replay } from "./replay/replay";
import { Resources } from "./resources/resources";
import { Scaling } from "./scaling/scaling";
import { Source } from "./source/source";
import { States } from "./states/states";
import { Timeline } from "./timeline/timeline";

const unfiltered: Part[] = ["time", "ranks", "phase"];

// A window of time means nothing across runs: it is equally long in each, and holds different work.
// prettier-ignore
export const views: View[] = [
  { id: "overview", title: "Overview", component: Overview, follows: unfiltered },
  { id: "timeline", title: "Timeline", component: Timeline, follows: allParts },
  { id: "logical", title: "Logical time", component: LogicalTime, follows: ["time", "ranks", "filter"] },
  { id: "patterns", title: "Patterns", component: Patterns, follows: unfiltered },
  { id: "source", title: "Source", component: Source, follows: allParts },
  { id: "messages", title: "Messages", component: Messages, follows: allParts },
  { id: "profile", title: "Profile", component: Profile, follows: allParts },
  { id: "io", title: "I/O and paging", component: Resources, follows: unfiltered, applies: (trace) => trace.has_io || trace.has_paging || trace.has_probes },
  { id: "mesh", title: "Mesh", component: Mesh, follows: ["time"], applies: (trace) => trace.has_mesh, leads: (trace) => !trace.has_calls },
  { id: "states", title: "States", component: States, follows: unfiltered, leads: (trace) => !trace.has_calls && !trace.has_mesh },
  { id: "hang", title: "Hang", component: Hang, follows: ["ranks"], applies: (trace) => !trace.complete },
  { id: "replay", title: "Replay", component: Replay, follows: ["phase"], applies: (trace) => trace.has_calls },
  { id: "compare", title: "Compare", component: Compare, follows: ["phase"] },
  { id: "scaling", title: "Scaling", component: Scaling, follows: ["phase"] },
  { id: "analyses", title: "Analyses", component: Analyses, follows: unfiltered },
];
