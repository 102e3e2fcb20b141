// Keys that work anywhere on the page, except while the user types.
import { useLayoutEffect } from "preact/hooks";

/** `actions` are by the key's value, in lower case. */
export function useKeys(actions: Record<string, (() => void) | undefined>): void {
  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      const action = actions[event.key.toLowerCase()];
      const typing = event.target instanceof Element && event.target.closest("input, textarea, dialog");
      if (!action || typing || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });
}
