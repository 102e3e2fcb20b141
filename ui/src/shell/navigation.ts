// Keeps the selection in the URL, with one entry of the browser's history for each thing that the user did.
import { formatHash, parseHash, type Selection } from "./selection";
import { createStore } from "./store";

const gesturePauseMs = 300;
const store = createStore(parseHash(location.hash));
let gestureTimer: number | undefined;

export const useSelection = store.use;
export const currentSelection = store.get;

function record(): void {
  clearTimeout(gestureTimer);
  gestureTimer = undefined;
  const hash = formatHash(store.get());
  if (hash !== formatHash(parseHash(location.hash))) history.pushState(null, "", hash);
}

/** Changes part of the selection. Going to another view drops the old view's parameters. */
export function select(change: Partial<Selection>): void {
  if (gestureTimer !== undefined) record();
  const leavesView = change.view !== undefined && change.view !== store.get().view;
  store.set({ ...store.get(), ...(leavesView && { params: {} }), ...change });
  record();
}

/** Like `select`, for the many small steps of a drag or a zoom, which Back undoes together. */
export function selectGradually(change: Partial<Selection>): void {
  store.set({ ...store.get(), ...change });
  clearTimeout(gestureTimer);
  gestureTimer = window.setTimeout(record, gesturePauseMs);
}

/** Sets some of the current view's parameters; an empty string removes one. */
export function setParams(params: Record<string, string>): void {
  select({ params: { ...store.get().params, ...params } });
}

addEventListener("popstate", () => {
  clearTimeout(gestureTimer);
  gestureTimer = undefined;
  store.set(parseHash(location.hash));
});
