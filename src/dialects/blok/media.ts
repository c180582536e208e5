import * as z from "zod";
import { type BlockType, defineBlockType } from "../../document/block-type.js";
import type { JsonObject } from "../../document/json.js";
import { alignment, amount, anything, between, flag, mediaUrl, text, url } from "../values.js";

const captioned = { caption: text, captionVisible: flag };
const placed = { ...captioned, alignment, width: between(10, 100) };
const named = { fileName: text, mimeType: text };
const variants = z.array(z.strictObject({ url: mediaUrl, mimeType: z.string() })).optional();
const percent = z.number().min(0).max(100);
const adjustment = between(-100, 100);

export const crop = z.strictObject({
  x: percent,
  y: percent,
  w: percent,
  h: percent,
  shape: z.enum(["rect", "circle", "ellipse"]).optional(),
});

// An Editor.js block of the same name has `file.url` and an HTML caption, so it must not match these types.
const fits = (data: JsonObject): boolean => data.file === undefined;

export const mediaTypes: BlockType[] = [
  defineBlockType({
    name: "image",
    summary: "A picture at a URL. width is a percentage.",
    data: z.object({
      url: mediaUrl,
      ...placed,
      alt: text,
      fileName: text,
      variants,
      size: z.enum(["sm", "md", "lg", "full"]).optional(),
      frame: z.enum(["none", "border", "shadow"]).optional(),
      rounded: flag,
      naturalWidth: amount,
      naturalHeight: amount,
      crop: crop.optional(),
      rotation: z.literal([0, 90, 180, 270]).optional(),
      flipX: flag,
      straighten: between(-45, 45),
      filter: text,
      filterStrength: between(0, 100),
      adjust: z.strictObject({ brightness: adjustment, contrast: adjustment, saturation: adjustment }).optional(),
      markup: anything,
    }),
    defaults: { url: "" },
    plain: ["caption", "alt"],
    attrs: ["url"],
    guarded: { markup: "image.addMarkup" },
    fits,
  }),
  defineBlockType({
    name: "video",
    summary: "A video at a URL.",
    data: z.object({
      url,
      ...placed,
      ...named,
      variants,
      autoplay: flag,
      loop: flag,
      hideControls: flag,
      aspectRatio: z.union([z.string(), z.number()]).optional(),
    }),
    defaults: { url: "" },
    plain: ["caption"],
    attrs: ["url"],
    fits,
  }),
  defineBlockType({
    name: "audio",
    summary: "A sound at a URL.",
    data: z.object({
      url,
      ...placed,
      ...named,
      title: text,
      artist: text,
      coverUrl: mediaUrl.optional(),
      loop: flag,
      duration: amount,
      peaks: z.array(z.number()).optional(),
    }),
    defaults: { url: "" },
    plain: ["caption", "title", "artist"],
    attrs: ["url"],
  }),
  defineBlockType({
    name: "file",
    summary: "A file to download.",
    data: z.object({ url, ...captioned, ...named, size: amount }),
    defaults: { url: "" },
    plain: ["caption"],
    attrs: ["url", "fileName"],
  }),
  defineBlockType({
    name: "embed",
    summary: "Content from another site, in a frame.",
    data: z.object({
      service: z.string(),
      source: url,
      embed: url,
      ...captioned,
      alignment,
      kind: z.enum(["iframe", "script"]).optional(),
      width: amount,
      height: amount,
      widthPercent: between(10, 100),
    }),
    defaults: { service: "", source: "", embed: "" },
    plain: ["caption"],
    attrs: ["service", "source"],
  }),
  defineBlockType({
    name: "bookmark",
    summary: "A link shown as a card.",
    data: z.object({
      url,
      title: text,
      description: text,
      image: mediaUrl.optional(),
      favicon: mediaUrl.optional(),
      domain: text,
    }),
    defaults: { url: "" },
    plain: ["title", "description"],
    attrs: ["url"],
  }),
];
