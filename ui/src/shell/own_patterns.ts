// The text of the user's own patterns, which every view searches for. It lasts as long as the browser's tab.
import { createStore } from "./store";

/** Text that outlives a reload. */
export function keptText(key: string) {
  const store = createStore(sessionStorage.getItem(key) ?? "");
  const set = (text: string) => {
    sessionStorage.setItem(key, text);
    store.set(text);
  };
  return { ...store, set };
}

export const ownPatterns = keptText("patterns");
