// The frame around every view: top bar, tabs, the trace's warnings, and what the view leaves out.
import { useEffect, useErrorBoundary, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { views } from "../views";
import { baseName, describeUnseen } from "../views/common/links";
import { hideTooltip, Tooltip } from "../widgets/tooltip";
import { askAboutRun, type TraceInfo } from "./api";
import { Loaded, Notice, pendingRequests, useData } from "./data";
import { remark } from "./go_to";
import { saveImage } from "./image";
import { select, setFirstView, useSelection } from "./navigation";
import { allParts, isNarrowed, without, type Part, type Selection } from "./selection";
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

function Doubts({ trace }: { trace: TraceInfo }) {
  const doubts = [...trace.warnings, ...trace.unseen.map(describeUnseen)];
  if (doubts.length === 0) return null;
  return (
    <details class="warnings">
      <summary>
        Warnings about this trace ({doubts.length}): <span>{doubts[0]}</span>
      </summary>
      {doubts.map((doubt) => (
        <p>{doubt}</p>
      ))}
    </details>
  );
}

const partNames: Record<Part, string> = {
  time: "the selected time",
  ranks: "the selected ranks",
  phase: "the selected phase",
  filter: "the filter",
};

function Remark({ selection }: { selection: Selection }) {
  const text = remark.use();
  useLayoutEffect(() => remark.set(""), [selection]);
  if (!text) return null;
  return (
    <p class="remark" role="alert">
      {text} <button onClick={() => remark.set("")}>Close</button>
    </p>
  );
}

function Frame({ trace, selection }: ViewProps) {
  const main = useRef<HTMLElement>(null);
  const lead = (view: View) => Number(view.leads?.(trace) ?? false);
  const offered = views.filter((view) => view.applies?.(trace) ?? true).sort((a, b) => lead(b) - lead(a));
  setFirstView(offered[0].id);
  const shown = views.find((view) => view.id === selection.view) ?? offered[0];
  const ignored = allParts.filter((part) => !shown.follows.includes(part));
  const followed = useMemo(() => ({ ...selection, ...without(ignored) }), [selection]);
  const leftOut = ignored.filter((part) => isNarrowed(selection, part)).map((part) => partNames[part]);
  const name = baseName(trace.name);
  useLayoutEffect(() => {
    document.title = `${name} · ${shown.title} · rankscope`;
    main.current!.scrollTop = 0;
    hideTooltip();
  }, [shown]);
  const save = () => saveImage(main.current!, `${name.replace(/\.trace$/, "")}-${shown.id}.png`);
  return (
    <>
      <TopBar trace={trace} selection={selection} ignored={ignored} onSave={save} />
      <nav role="tablist">
        {offered.map((view) => (
          <button role="tab" aria-selected={view === shown} onClick={() => select({ view: view.id })}>
            {view.title}
          </button>
        ))}
      </nav>
      <Progress />
      <Doubts trace={trace} />
      {leftOut.length > 0 && (
        <p class="left-out" role="note">
          This view leaves out {new Intl.ListFormat("en-GB").format(leftOut)}.
        </p>
      )}
      <main ref={main} data-view={shown.id}>
        <Guarded key={shown.id} view={shown} trace={trace} selection={followed} />
      </main>
      <Remark selection={selection} />
      <Tooltip />
    </>
  );
}

function Run({ selection }: { selection: Selection }) {
  return (
    <Loaded data={useData("trace", {})}>{(trace) => <Frame trace={trace} selection={selection} />}</Loaded>
  );
}

export function App() {
  const selection = useSelection();
  askAboutRun(selection.run);
  return <Run key={selection.run} selection={selection} />;
}
