// The frame around every view: top bar, tabs and the trace's warnings.
import { useEffect, useErrorBoundary, useRef } from "preact/hooks";
import { views } from "../views";
import { hideTooltip, Tooltip } from "../widgets/tooltip";
import type { TraceInfo } from "./api";
import { Loaded, Notice, pendingRequests, useData } from "./data";
import { saveImage } from "./image";
import { select, useSelection } from "./navigation";
import { TopBar } from "./top_bar";
import type { View, ViewProps } from "./view";

function Progress() {
  return <div class="progress" aria-busy={pendingRequests.use() > 0} />;
}

function Guarded({ view, ...props }: ViewProps & { view: View }) {
  const [error, retry] = useErrorBoundary(console.error);
  useEffect(() => error && retry(), [props.selection]);
  if (error) return <Notice kind="error">This view failed: {String(error)}</Notice>;
  return <view.component {...props} />;
}

function Frame({ trace }: { trace: TraceInfo }) {
  const selection = useSelection();
  const main = useRef<HTMLElement>(null);
  const lead = (view: View) => Number(view.leads?.(trace) ?? false);
  const offered = views.filter((view) => view.applies?.(trace) ?? true).sort((a, b) => lead(b) - lead(a));
  const shown = views.find((view) => view.id === selection.view) ?? offered[0];
  const name = trace.name.replace(/\/+$/, "").replace(/.*\//, "");
  useEffect(() => {
    document.title = `${name} · ${shown.title} · rankscope`;
    hideTooltip();
  }, [shown]);
  const save = () => saveImage(main.current!, `${name.replace(/\.trace$/, "")}-${shown.id}.png`);
  return (
    <>
      <TopBar name={name} trace={trace} selection={selection} onSave={save} />
      <nav role="tablist">
        {offered.map((view) => (
          <button role="tab" aria-selected={view === shown} onClick={() => select({ view: view.id })}>
            {view.title}
          </button>
        ))}
      </nav>
      <Progress />
      {trace.warnings.length > 0 && (
        <details class="warnings">
          <summary>Warnings about this trace ({trace.warnings.length})</summary>
          {trace.warnings.map((warning) => (
            <p>{warning}</p>
          ))}
        </details>
      )}
      <main ref={main} data-view={shown.id}>
        <Guarded key={shown.id} view={shown} trace={trace} selection={selection} />
      </main>
      <Tooltip />
    </>
  );
}

export function App() {
  return <Loaded data={useData("trace", {})}>{(trace) => <Frame trace={trace} />}</Loaded>;
}
