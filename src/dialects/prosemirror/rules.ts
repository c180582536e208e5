import type { BlockType } from "../../document/block-type.js";
import type { DialectRules } from "../../document/dialect.js";
import type { NodeDialect } from "../../prosemirror/node.js";
import { fromBlok } from "./from-blok.js";
import { blockNoteTypes, tiptapTypes } from "./types.js";

const CUSTOM_NODES =
  "A node of the app's own is a node:<name> block, or inside text an embed {node}. Attrs without a key in data are in tunes.attrs.";

function rulesOf(name: NodeDialect, title: string, types: BlockType[]): DialectRules {
  const has = (type: string): boolean => types.some((one) => one.name === type);
  return {
    name,
    title,
    guidance: `${title}: blocks form a tree, and a list is one block per item. ${CUSTOM_NODES}`,
    types,
    nests: true,
    stamps: false,
    stylesBlocks: false,
    hasPluginOptions: false,
    pageKeys: [],
    text: "segments",
    lists: "blocks",
    cells: "blocks",
    cellsLackIds: true,
    inline: {
      colours: true,
      annotations: false,
      equationsAndMentions: false,
      highlight: name === "tiptap",
      nodes: true,
    },
    tagClasses: {},
    fromBlok: (nodes, _doc, degrade) => fromBlok(nodes, { types, has, schema: undefined }, degrade),
  };
}

export const tiptap = rulesOf("tiptap", "A Tiptap document", tiptapTypes);
export const blockNote = rulesOf("blocknote", "A BlockNote document", blockNoteTypes);
