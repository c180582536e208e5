import "./styles/theme.css";
import "./styles/shell.css";
import "./styles/activity.css";
import { render } from "preact";
import { App } from "./app.js";

render(<App />, document.getElementById("app") as HTMLElement);
