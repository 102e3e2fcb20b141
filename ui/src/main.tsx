// The page's entry point.
import { render } from "preact";
import { App } from "./shell/app";
import { restoreTheme } from "./shell/theme";
import "./style.css";

restoreTheme();
render(<App />, document.body);
