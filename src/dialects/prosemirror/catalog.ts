import type { BlockType } from "../../document/block-type.js";
import { Catalog, type Customs, type Field } from "../../document/catalog.js";
import type { DialectRules } from "../../document/dialect.js";
import { CoscribeError } from "../../document/errors.js";
import type { Shaped } from "../../document/field.js";
import { pluginFields } from "../../document/plugins/fields.js";
import { FOREIGN } from "../../document/rich/foreign-marks.js";
import { isRich } from "../../document/rich/text.js";
import { BLOCKNOTE_ROLES } from "../../prosemirror/blocknote.js";
import { buildMarks, readMarks } from "../../prosemirror/inline.js";
import { MARK_NAMES, PRESETS, roleOf } from "../../prosemirror/known.js";
import { LIST_ROLES } from "../../prosemirror/lists.js";
import { CUSTOM } from "../../prosemirror/mapping.js";
import type { NodeDialect } from "../../prosemirror/node.js";
import { EditorSchema, type SchemaSettings } from "../../prosemirror/schema.js";
import { TIPTAP_ROLES } from "../../prosemirror/tiptap.js";
import type { Facts } from "../../prosemirror/usage.js";
import type { Vocabulary } from "../../prosemirror/vocabulary.js";
import { fromBlok } from "./from-blok.js";
import { customType } from "./types.js";

type Overrides = Customs["overrides"];

/**
 * The block types of Tiptap or BlockNote. The dialect's own catalog reads any block. Each document has another, from
 * `nodeCatalog`, which also knows what that document may hold.
 */
export class NodeCatalog extends Catalog {
  readonly editorSchema: EditorSchema | undefined;
  readonly #base: DialectRules;
  readonly #settings: SchemaSettings;
  readonly #overrides: Overrides;
  #known: { vocabulary: Vocabulary; types: Map<string, BlockType> } | undefined;

  constructor(rules: DialectRules, settings: SchemaSettings = {}, overrides?: Overrides, schema?: EditorSchema) {
    super(schema ? documentRules(rules, schema) : rules, [], { overrides });
    [this.#base, this.#settings, this.#overrides, this.editorSchema] = [rules, settings, overrides, schema];
  }

  forDocument(place: "file" | "room", facts?: Facts): NodeCatalog {
    const schema = new EditorSchema(this.dialect as NodeDialect, this.#settings, place, facts);
    return new NodeCatalog(this.#base, this.#settings, this.#overrides, schema);
  }

  /** This catalog, with the preset of the dialect's stock editor if the host names no schema for it. */
  withStockEditor(): NodeCatalog {
    const { preset, declared } = this.#settings;
    if ([preset, declared].some((one) => one?.dialect === this.dialect)) return this;
    const stock = Object.values(PRESETS).find(({ dialect }) => dialect === this.dialect);
    return new NodeCatalog(this.#base, { ...this.#settings, preset: stock }, this.#overrides);
  }

  /** The built-in types, and one for each block node of the app's own. */
  override get types(): Map<string, BlockType> {
    const vocabulary = this.editorSchema?.vocabulary;
    if (!vocabulary) return super.types;
    if (this.#known?.vocabulary !== vocabulary) {
      const { dialect, nodes, topNode } = vocabulary;
      const custom = [...nodes]
        .filter(([name, { inline }]) => !inline && name !== topNode && !roleOf(dialect, name))
        .map(([name, rule]) => customType(name, rule, dialect === "blocknote"));
      this.#known = {
        vocabulary,
        types: new Map([...super.types, ...custom.map((type) => [type.name, type] as const)]),
      };
    }
    return this.#known.types;
  }

  override of(block: Shaped): BlockType | undefined {
    if (!block.type.startsWith(CUSTOM)) return super.of(block);
    const name = block.type.slice(CUSTOM.length);
    const rule = this.editorSchema?.vocabulary.nodes.get(name);
    const nests = this.dialect === "blocknote";
    const type = this.types.get(block.type) ?? customType(name, rule, nests);
    // Whatever the schema says of it, a Tiptap node that holds text cannot hold blocks too.
    return this.editorSchema && !nests && isRich(block.data.text) ? { ...type, children: false } : type;
  }

  override hides(type: BlockType): boolean {
    return super.hides(type) || this.refusal(type.name) !== undefined;
  }

  override refusal(type: string): CoscribeError | undefined {
    const schema = this.editorSchema;
    if (!schema) return undefined;
    const exists = type.startsWith(CUSTOM) ? this.types.has(type) : !super.types.has(type) || hasType(schema, type);
    return exists ? undefined : beyondSchema(schema, "DATA_REJECTED", `has no ${type} block`);
  }

  /** A custom node's attrs have no schema, so what each string is for is judged as in a plugin's block. */
  override fields(block: Shaped): Field[] {
    const [own, attrs] = [super.fields(block), this.#attrFields(block).filter(({ role }) => role !== "setting")];
    // A node's only text is its main one, which a command need not name.
    return own.length === 0 && attrs.length === 1
      ? attrs.map(({ ofPlugin: _, ...field }) => field)
      : [...own, ...attrs];
  }

  /** Tunes hold only attrs and marks here, which are no prose. */
  override allFields(block: Shaped): Field[] {
    return this.fields(block);
  }

  override settings(block: Shaped): Field[] {
    return this.#attrFields(block).filter(({ role, name }) => role === "setting" && name !== "id");
  }

  #attrFields({ type, data }: Shaped): Field[] {
    if (!type.startsWith(CUSTOM)) return [];
    const attrs = isRich(data.text) ? { ...data, text: undefined } : data;
    return pluginFields(this, type, attrs).filter(({ kind }) => kind === "plain");
  }
}

/** The catalog of one Tiptap or BlockNote document, from that of its dialect. Tell its schema's `usage` of the nodes. */
export function nodeCatalog(
  catalog: Catalog,
  place: "file" | "room",
  facts?: Facts,
): NodeCatalog & { editorSchema: EditorSchema } {
  return (catalog as NodeCatalog).forDocument(place, facts) as NodeCatalog & { editorSchema: EditorSchema };
}

/** What the catalog's document may hold, if it is a Tiptap or BlockNote document. */
export function editorSchemaOf(catalog: Catalog): EditorSchema | undefined {
  return catalog instanceof NodeCatalog ? catalog.editorSchema : undefined;
}

/** What to do if the editor has something that its schema here lacks. */
export function schemaAdvice(schema: EditorSchema | undefined): string {
  return schema?.isDeclared
    ? "If the app's editor has gained it, print the schema for --editor-schema again."
    : "If the app's editor has it, start Coscribe with --editor-schema, which takes a preset or a file.";
}

/** The refusal of what the editor might delete. `problem` completes "The editor's schema …". */
export function beyondSchema(
  schema: EditorSchema,
  code: "DATA_REJECTED" | "PLACEMENT_REFUSED",
  problem: string,
  blockId?: string,
): CoscribeError {
  const whose = schema.isNamed ? "The schema from --editor-schema" : "Without --editor-schema, this document's schema";
  return new CoscribeError(code, `${whose} ${problem}.`, {
    hint: `The editor deletes what its schema refuses. describe lists what this document can hold. ${schemaAdvice(schema)}`,
    details: { reason: "editor-schema", blockId },
  });
}

/** Whether the editor has the node for a built-in type, or for a style of list item. */
export function hasType(schema: EditorSchema, type: string): boolean {
  if (type === "list") return Object.keys(LIST_ROLES).some((style) => hasType(schema, style));
  const role = schema.dialect === "blocknote" ? BLOCKNOTE_ROLES[type] : (LIST_ROLES[type]?.[0] ?? TIPTAP_ROLES[type]);
  return role !== undefined && schema.vocabulary.nodes.has(schema.nodeName(role));
}

/** Whether the editor has one of Coscribe's marks, with the attr that holds its value. */
export function hasMark(schema: EditorSchema, key: string): boolean {
  const [mark] = buildMarks(schema, { [key]: key === "color" || key === "background" ? "red" : {} });
  const rule = mark && schema.vocabulary.marks.get(mark.type);
  return !!rule && Object.keys(mark.attrs ?? {}).every((attr) => rule.attrs.has(attr));
}

function documentRules(rules: DialectRules, schema: EditorSchema): DialectRules {
  const to = { types: rules.types, schema, has: (type: string): boolean => hasType(schema, type) };
  return {
    ...rules,
    get guidance(): string {
      return `${rules.guidance} ${allowedIn(schema)}`;
    },
    fromBlok: (nodes, _doc, degrade) => fromBlok(nodes, to, degrade),
  };
}

/** What the list of types does not tell. */
function allowedIn(schema: EditorSchema): string {
  const { nodes, marks, levels } = schema.vocabulary;
  const own = [...marks].flatMap(([type, { attrs }]) => {
    const filled = Object.fromEntries([...attrs].map((attr) => [attr, "a"]));
    const keys = Object.keys(readMarks(schema, [{ type, attrs: filled }]) ?? {});
    return keys.every((key) => key.startsWith(FOREIGN)) ? keys : [];
  });
  const lists = {
    Marks: [...[...Object.keys(MARK_NAMES), "color", "background"].filter((key) => hasMark(schema, key)), ...own],
    "List styles": Object.keys(LIST_ROLES).filter((style) => hasType(schema, style)),
    "Heading levels": levels && hasType(schema, "header") ? [...levels].filter(Boolean).sort() : [],
    "Inline nodes": [...nodes].flatMap(([name, { inline }]) => (inline && name !== "text" ? name : [])),
  };
  const told = Object.entries(lists).filter(([name, { length }]) => length > 0 || name === "Marks");
  return told.map(([name, values]) => `${name}: ${values.join(", ") || "none"}.`).join(" ");
}
