import "./theme.css";
import "./shell.css";
import "./activity.css";
import { render } from "preact";
import { App } from "./app.js";

render(<App />, document.getElementById("app") as HTMLElement);
