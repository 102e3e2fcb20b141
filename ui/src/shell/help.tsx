// The list of keys and gestures, shown by "?".
import { useRef } from "preact/hooks";
import { Facts, type Fact } from "../widgets/tooltip";
import { useKeys } from "./keys";

const controls: Fact[] = [
  ["Wheel, W, S", "Zoom in and out at the pointer"],
  ["Drag, A, D", "Move left and right"],
  ["Shift-drag", "Select a range"],
  ["0", "Show everything"],
  ["Click a call", "Select it, and show its partner and source line"],
  ["F", "Zoom to the selected call"],
  ["Escape", "Drop the selected call"],
  ["Click the shares", "Zoom in there"],
  ["[, ]", "The iteration before, and the next"],
  ["Click a rank", "Open it into threads and nested calls"],
  ["Click a phase", "Fold or unfold it"],
  ["/", "Search; Enter for the next match, Shift-Enter for the one before"],
  ["Tab, ↑, ↓, Enter", "Go to a row of a table, and follow it"],
  ["Z, Y", "Undo and redo a transform of the states"],
  ["Browser's Back", "Undo the last change"],
  ["?", "This help"],
];

export function Help() {
  const dialog = useRef<HTMLDialogElement>(null);
  const show = () => dialog.current?.showModal();
  useKeys({ "?": show });
  return (
    <>
      <button aria-label="Help" onClick={show}>
        ?
      </button>
      <dialog ref={dialog} onClick={() => dialog.current?.close()}>
        <h2>Keys and gestures</h2>
        <Facts facts={controls} />
        <button>Close</button>
      </dialog>
    </>
  );
}
