// The bar above every view.
import { toggleTheme } from "./theme";
import type { ViewProps } from "./view";

export function TopBar({ name, onSave }: ViewProps & { name: string; onSave: () => Promise<void> }) {
  return (
    <header>
      <h1>{name}</h1>
      <button onClick={toggleTheme}>Theme</button>
      <button onClick={onSave}>Save image</button>
    </header>
  );
}
