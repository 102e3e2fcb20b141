// What a view must provide. To add one, list it in views/index.ts.
import type { ComponentType } from "preact";
import type { TraceInfo } from "./api";
import type { Selection } from "./selection";

export interface ViewProps {
  trace: TraceInfo;
  selection: Selection;
}

export interface View {
  /** Its name in the URL. */
  id: string;
  title: string;
  component: ComponentType<ViewProps>;
  /** Whether it has a tab for this trace; by default it has. */
  applies?: (trace: TraceInfo) => boolean;
  /** Whether its tab comes first for this trace. */
  leads?: (trace: TraceInfo) => boolean;
}
