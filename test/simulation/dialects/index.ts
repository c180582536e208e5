import { blok1, blok2 } from "./blok.js";
import type { Dialect } from "./dialect.js";
import { editorJsVariants } from "./editorjs.js";

/** Each dialect with its variants. Seeds take the dialects in turn. */
export const DIALECTS: Dialect[][] = [[blok2], [blok1], editorJsVariants];
