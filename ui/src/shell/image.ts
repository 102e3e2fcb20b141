// Saves any part of the page as a PNG, by having the browser draw a copy of it inside an SVG.

import { createStore } from "./store";

const imageScale = 2;

/** Canvases are drawn at least this finely, which is raised while an image is being saved. */
export const leastPixelRatio = createStore(0);

/** A clone has neither the pixels of canvases, nor the state of inputs, nor scroll positions. */
function copyState(original: Element, copy: Element): void {
  if (original instanceof HTMLCanvasElement) {
    const image = new Image(original.clientWidth, original.clientHeight);
    image.src = original.toDataURL();
    image.className = original.className;
    image.style.cssText = `display: block; ${original.style.cssText}`;
    return copy.replaceWith(image);
  }
  if (original instanceof HTMLInputElement) {
    copy.setAttribute("value", original.value);
    copy.toggleAttribute("checked", original.checked);
  }
  if (original instanceof HTMLTextAreaElement) copy.textContent = original.value;
  if (original instanceof HTMLOptionElement) copy.toggleAttribute("selected", original.selected);
  [...copy.children].forEach((child, index) => copyState(original.children[index], child));
  if (original.scrollTop || original.scrollLeft) {
    (copy as HTMLElement).style.overflow = "hidden";
    for (const child of copy.children)
      (child as HTMLElement).style.translate = `${-original.scrollLeft}px ${-original.scrollTop}px`;
  }
}

function asSvg(element: HTMLElement, widthPx: number, heightPx: number): string {
  const copy = element.cloneNode(true) as HTMLElement;
  copyState(element, copy);
  Object.assign(copy.style, { width: `${widthPx}px`, height: `${heightPx}px`, overflow: "hidden" });
  const style = document.createElement("style");
  style.textContent = [...document.styleSheets]
    .flatMap((sheet) => [...sheet.cssRules].map((rule) => rule.cssText))
    .join("\n");
  const page = document.createElement("div");
  page.className = "saved";
  page.style.cssText = document.documentElement.style.cssText;
  page.append(style, copy);
  // XML cannot hold control characters, which a source file or a name in a trace may have.
  const content = new XMLSerializer().serializeToString(page).replace(/[^\t\n\r -\ufffd]/g, " ");
  const size = `width="${widthPx}" height="${heightPx}"`;
  return `<svg xmlns="http://www.w3.org/2000/svg" ${size}><foreignObject ${size}>${content}</foreignObject></svg>`;
}

export async function saveImage(element: HTMLElement, fileName: string): Promise<void> {
  // A view that scrolls is saved whole, unless that is too much for a canvas or the user has scrolled.
  const whole = element.scrollTop === 0 && element.scrollHeight <= 4000;
  const [widthPx, heightPx] = [element.clientWidth, whole ? element.scrollHeight : element.clientHeight];
  const image = new Image();
  leastPixelRatio.set(imageScale);
  await new Promise(requestAnimationFrame);
  image.src = `data:image/svg+xml,${encodeURIComponent(asSvg(element, widthPx, heightPx))}`;
  leastPixelRatio.set(0);
  await image.decode();
  const canvas = document.createElement("canvas");
  [canvas.width, canvas.height] = [widthPx * imageScale, heightPx * imageScale];
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  Object.assign(document.createElement("a"), { href: canvas.toDataURL(), download: fileName }).click();
}
