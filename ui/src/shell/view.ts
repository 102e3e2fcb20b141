// What a view must provide. To add one, list it in views/index.ts.
import type { ComponentType } from "preact";
import type { TraceInfo } from "./api";
import type { Part, Selection } from "./selection";

export interface ViewProps {
  trace: TraceInfo;
  selection: Selection;
}

export interface View {
  /** Its name in the URL. */
  id: string;
  title: string;
  component: ComponentType<ViewProps>;
  /** It is given only these parts of the selection, and the page says so of the others. */
  follows: Part[];
  /** Whether it has a tab for this trace; by default it has. */
  applies?: (trace: TraceInfo) => boolean;
  /** Whether its tab comes first for this trace. */
  leads?: (trace: TraceInfo) => boolean;
}
