import * as z from "zod";
import { embedOf, SERVICE_NAMES } from "../../src/dialects/embeds.js";
import { mediaUrl, url } from "../../src/dialects/values.js";
import { builtInType } from "../../src/document/dialect.js";
import { isObject, type JsonObject } from "../../src/document/json.js";
import type { BlockNode } from "../../src/document/model.js";
import { type Command, defineCommand } from "../../src/plan/command.js";
import type { Draft } from "../../src/plan/draft.js";
import { type Placement, placement } from "../../src/plan/place.js";
import { blockId } from "../../src/read/refs.js";
import { blockOf, create, invalid, write } from "../actions.js";

export const MEDIA_KINDS = ["image", "video", "audio", "file"] as const;
export type MediaKind = (typeof MEDIA_KINDS)[number];

// What described the old file does not describe the new one.
const OF_THE_FILE = [
  "variants",
  "fileName",
  "mimeType",
  "naturalWidth",
  "naturalHeight",
  "aspectRatio",
  "duration",
  "peaks",
];

/** Inserts a Blok-shaped media block, in the shape of the document's dialect. */
export function createMedia(draft: Draft, node: BlockNode, where: Placement): object {
  return create(draft, draft.rules.fromBlok([node], draft)[0] ?? node, where);
}

function setSource(kind: MediaKind): Command {
  return defineCommand({
    name: `${kind}.setSource`,
    summary: `Point the ${kind} at another URL, which is not fetched.`,
    args: z.object({ id: blockId, url: (kind === "image" ? mediaUrl : url).min(1) }),
    result: "{id}",
    example: {
      id: { image: "photo", video: "clip", audio: "song", file: "plan" }[kind],
      url: `https://example.com/new-${kind}`,
    },
    run(draft, args) {
      const attached = kind === "file" && draft.block(args.id).type === "attaches";
      const block = blockOf(draft, args.id, attached ? "attaches" : kind);
      if (isObject(block.data.file))
        return write(draft, block, block.data.file.url === args.url ? {} : { file: { url: args.url } });
      const outdated = block.data.url === args.url ? [] : [...OF_THE_FILE, ...(kind === "file" ? ["size"] : [])];
      const cleared = outdated.filter((key) => key in block.data).map((key) => [key, null]);
      return write(draft, block, { ...Object.fromEntries(cleared), url: args.url });
    },
  });
}

function embedData(source: string): JsonObject {
  const embed = embedOf(source);
  if (embed) return embed;
  throw invalid(
    `The URL is not a page of ${SERVICE_NAMES.join(", ")}. Use bookmark.create, or block.insert with the player's address.`,
    "/url",
  );
}

const setCover = defineCommand({
  name: "audio.setCover",
  summary: "Set the cover picture of a sound; null removes it.",
  args: z.object({ id: blockId, url: mediaUrl.nullable() }),
  result: "{id}",
  example: { id: "song", url: "https://example.com/cover.png" },
  run: (draft, args) => write(draft, blockOf(draft, args.id, "audio"), { coverUrl: args.url || null }),
});

const createEmbed = defineCommand({
  name: "embed.create",
  summary: `Embed a page of ${SERVICE_NAMES.join(", ")}.`,
  args: z.object({ url, ...placement }),
  result: "{id, childIds}",
  example: { url: "https://vimeo.com/1234567" },
  creates: true,
  run(draft, { url: source, ...where }) {
    const kind = builtInType(draft.rules, "embed")?.data.shape.kind && "iframe";
    return create(draft, { type: "embed", data: { ...embedData(source), kind, width: 580, height: 320 } }, where);
  },
});

const setUrl = defineCommand({
  name: "embed.setUrl",
  summary: "Point an embed at another page.",
  args: z.object({ id: blockId, url }),
  result: "{id}",
  example: { id: "player", url: "https://youtu.be/abcdefghijk" },
  run(draft, args) {
    const block = blockOf(draft, args.id, "embed");
    return write(draft, block, { ...embedData(args.url), ...(block.data.kind === "script" && { kind: "iframe" }) });
  },
});

const createBookmark = defineCommand({
  name: "bookmark.create",
  summary: "Make a card for a link. The page is not fetched, so set its title with block.update.",
  args: z.object({
    url: url.refine((text) => /^https?:$/.test(URL.parse(text)?.protocol ?? ""), "expected an http or https URL"),
    ...placement,
  }),
  result: "{id, childIds}",
  example: { url: "https://example.com/seeds" },
  creates: true,
  run: (draft, { url: link, ...where }) =>
    createMedia(draft, { type: "bookmark", data: { url: link, domain: new URL(link).hostname } }, where),
});

export const mediaCommands: Command[] = [...MEDIA_KINDS.map(setSource), setCover, createEmbed, setUrl, createBookmark];
