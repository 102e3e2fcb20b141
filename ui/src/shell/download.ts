// Hands the user a text file.

export function downloadText(fileName: string, text: string): void {
  const href = `data:text/plain;charset=utf-8,${encodeURIComponent(text)}`;
  Object.assign(document.createElement("a"), { href, download: fileName }).click();
}
