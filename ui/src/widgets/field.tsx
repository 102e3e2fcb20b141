// A box whose text counts once it is entered. The server reads it, so it takes what the command line takes.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { get } from "../shell/api";
import { whileBusy } from "../shell/data";
import { remark } from "../shell/go_to";
import { currentSelection, useSelection } from "../shell/navigation";

export type FieldKind = "time" | "size" | "number" | "ranks";

interface FieldProps {
  label: string;
  value: string;
  placeholder?: string;
  title?: string;
  /** In characters. */
  size: number;
  /** Without it, any text is taken. */
  kind?: FieldKind;
  /** `value` is undefined for an empty text. It may return why it does not take this one. */
  onCommit: (text: string, value?: number) => string | void;
}

export function Field({ label, value, placeholder, title, size, kind, onCommit }: FieldProps) {
  const input = useRef<HTMLInputElement>(null);
  const [draft, setDraft] = useState<string>();
  const forget = () => {
    input.current?.setCustomValidity("");
    setDraft(undefined);
  };
  // What was refused goes with the next change of the selection, such as by Reset or Back.
  const selection = useSelection();
  useLayoutEffect(() => {
    if (!input.current!.validity.valid) forget();
  }, [selection]);
  useLayoutEffect(forget, [value]);

  const commit = async (text: string) => {
    const before = selection;
    const read = text && kind ? await get("value", { kind, text, what: label }) : undefined;
    const problem = read?.problem ?? onCommit(text, read?.value ?? undefined);
    if (!problem) {
      forget();
      return input.current?.blur();
    }
    if (before !== currentSelection()) return forget();
    input.current?.setCustomValidity(problem);
    input.current?.reportValidity();
  };
  return (
    <label title={title}>
      <span class="muted">{label}</span>{" "}
      <input
        ref={input}
        value={draft ?? value}
        placeholder={placeholder}
        style={{ width: `${size + 3}ch` }}
        onInput={({ currentTarget }) => {
          currentTarget.setCustomValidity("");
          setDraft(currentTarget.value);
        }}
        onChange={({ currentTarget }) =>
          whileBusy(commit(currentTarget.value.trim())).catch((error: Error) => remark.set(error.message))
        }
      />
    </label>
  );
}
