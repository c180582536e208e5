import "./theme.css";
import { fromAddress, openDocument } from "./address.js";
import { Connection } from "./connection.js";
import { mountEditor } from "./editor/index.js";

const element = document.getElementById("app") as HTMLElement;
let mounted = false;
const connection: Connection = new Connection(fromAddress("doc") ?? "", () => {
  const { room, awareness, write, loaded, status } = connection;
  if (loaded && !mounted) mountEditor(element, { room, awareness, readOnly: !write, openDocument });
  mounted = loaded;
  element.dataset.connection = status;
});
addEventListener("hashchange", () => location.reload());
