// Scrolls to a newly selected call while its rows arrive, until the user takes over.
import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { findCall, partnersOf } from "../../shell/calls";
import { nearestBand } from "./layout";
import type { Scene } from "./scene";

const marginPx = 8;

/** `abovePx` is the height of what stays in sight above the rows. */
export function useFollowing(box: RefObject<HTMLElement>, scene: Scene | undefined, abovePx: number): void {
  const follows = useRef(true);
  const chosen = scene?.chosen;
  useLayoutEffect(() => {
    const [element, stop] = [box.current!, () => (follows.current = false)];
    const events = ["wheel", "pointerdown"];
    follows.current = true;
    for (const event of events) element.addEventListener(event, stop, { passive: true });
    return () => events.forEach((event) => element.removeEventListener(event, stop));
  }, [chosen]);
  useLayoutEffect(() => {
    const call = follows.current && chosen ? findCall(chosen, scene.selection.call) : undefined;
    const band = call === undefined ? undefined : nearestBand(scene!.layout, chosen!, call);
    if (!band) return;
    const late = partnersOf(chosen!, call!).find(({ relation }) => relation === "Waits for");
    const element = box.current!;
    // The call itself comes last, so it stays in sight where both cannot.
    for (const shown of [late && nearestBand(scene!.layout, chosen!, late.call), band]) {
      if (!shown) continue;
      const leastPx = shown.topPx + shown.heightPx + marginPx + abovePx - element.clientHeight;
      element.scrollTop = Math.min(shown.topPx - marginPx, Math.max(leastPx, element.scrollTop));
    }
  });
}
