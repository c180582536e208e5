import { markdownFileContract } from "../contract/commands.js";
import { editingMarkdown } from "../support/agent.js";

markdownFileContract(editingMarkdown);
