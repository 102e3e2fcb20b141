// An editor in which to try a pattern: its errors and reference graph follow the text as it is typed.
import { useEffect, useState } from "preact/hooks";
import type { Routes } from "../../shell/api";
import { useData } from "../../shell/data";
import { downloadText } from "../../shell/download";
import { keptText, ownPatterns } from "../../shell/own_patterns";
import { Card } from "../common/parts";

const draft = keptText("pattern draft");
const typingPauseMs = 250;
const example = `pattern to_the_right "To the right" {
  send to me + 1
  recv from me - 1
}`;

/** Adds a pattern to the editor, after what is there. */
export function edit(source: string): void {
  const text = draft.get().trimEnd();
  if (!text.includes(source.trim())) draft.set(`${text}${text && "\n\n"}${source.trim()}\n`);
  document.querySelector<HTMLElement>(".pattern-editor textarea")?.focus();
}

function useSettled(text: string): string {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), typingPauseMs);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}

function Fault({ text }: { text: string }) {
  return (
    <pre class="code fault" role="alert">
      {text}
    </pre>
  );
}

function ReferenceGraph({ text, name }: { text: string; name: string }) {
  const [wanted, setWanted] = useState("");
  const graph = useData("library", { show: wanted.trim() || name, body: text });
  const drawn = graph.value && "drawing" in graph.value ? graph.value : undefined;
  return (
    <>
      <label class="toolbar">
        Reference graph of
        <input
          class="spacer"
          placeholder={`${name}, or ${name}(size=8)`}
          value={wanted}
          onChange={(event) => setWanted(event.currentTarget.value)}
        />
      </label>
      {graph.error && <Fault text={graph.error} />}
      {drawn && (
        <pre class="code" aria-label="Reference graph">
          {`${drawn.size} ranks${drawn.parameters && `, ${drawn.parameters}`}\n\n${drawn.drawing}`}
        </pre>
      )}
    </>
  );
}

const listed = (answer?: Routes["library"]) => (answer && "patterns" in answer ? answer.patterns : []);

export function Editor() {
  const [text, searched] = [draft.use(), ownPatterns.use()];
  const settled = useSettled(text);
  const library = listed(useData("library", {}).value);
  const parsed = useData("library", settled.trim() ? { body: settled } : null);
  const name = listed(parsed.value).findLast(({ builtin, part }) => !builtin && !part)?.name;
  const startFrom = (choice: HTMLSelectElement) => {
    edit(library[Number(choice.value)].source);
    choice.value = "";
  };
  const buttons = (
    <span class="choice controls">
      <select aria-label="Start from" onChange={(event) => startFrom(event.currentTarget)}>
        <option value="">Start from…</option>
        {library.map((pattern, index) => (
          <option value={index}>{pattern.name}</option>
        ))}
      </select>
      <button
        disabled={text === searched || parsed.error !== undefined}
        onClick={() => ownPatterns.set(text)}
      >
        Search the trace
      </button>
      <button disabled={!searched} onClick={() => ownPatterns.set("")}>
        Library only
      </button>
      <button disabled={!text.trim()} onClick={() => downloadText(`${name ?? "own"}.pattern`, text)}>
        Save as file
      </button>
    </span>
  );
  const note = searched
    ? text === searched
      ? "All views search for these first"
      : "Changed since the search"
    : "";
  return (
    <Card title="Try a pattern" note={note} aside={buttons}>
      <div class="side-by-side pattern-editor">
        <textarea
          class="code"
          aria-label="Pattern text"
          spellcheck={false}
          placeholder={example}
          value={text}
          onInput={(event) => draft.set(event.currentTarget.value)}
        />
        <div>
          {parsed.error && <Fault text={parsed.error} />}
          {name && !parsed.loading && <ReferenceGraph key={name} text={settled} name={name} />}
          {!text.trim() && (
            <p class="muted">Write a pattern, or start from one of the library's, to see its graph.</p>
          )}
        </div>
      </div>
    </Card>
  );
}
