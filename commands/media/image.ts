import * as z from "zod";
import { crop } from "../../src/dialects/blok/media.js";
import type { JsonObject } from "../../src/document/json.js";
import { type Block, newId } from "../../src/document/model.js";
import { type Command, defineCommand } from "../../src/plan/command.js";
import type { Draft } from "../../src/plan/draft.js";
import { blockId } from "../../src/read/refs.js";
import { check } from "../../src/toolkit/schema.js";
import { blockOf, invalid, requireBlok, write } from "../actions.js";

const MAX_MARKUP = 500;
const unit = z.number().min(0).max(1);
const stroke = {
  color: z
    .string()
    .regex(/^#[\da-f]{6}$/i, 'expected "#rrggbb"')
    .default("#d44c47"),
  size: z.number().positive().default(0.01),
};
const SHAPES = [
  "rect",
  "rounded-rect",
  "ellipse",
  "line",
  "arrow",
  "bubble",
  "star",
  "polygon",
  "spotlight",
  "magnifier",
] as const;

const markupItem = z.discriminatedUnion("type", [
  z.strictObject({
    type: z.enum(["pen", "highlighter"]),
    ...stroke,
    points: z
      .array(unit)
      .min(3)
      .refine((all) => all.length % 3 === 0, "expected x, y and pressure for each point"),
  }),
  z.strictObject({ type: z.enum(SHAPES), ...stroke, x1: unit, y1: unit, x2: unit, y2: unit }),
  z.strictObject({ type: z.literal("text"), ...stroke, x: unit, y: unit, text: z.string().min(1) }),
]);

const imageOf = (draft: Draft, id: string): Block =>
  requireBlok(draft, blockOf(draft, id, "image"), "edits to a picture");
const markupOf = ({ data }: Block): JsonObject[] => (Array.isArray(data.markup) ? (data.markup as JsonObject[]) : []);

function markupItemOf(image: Block, id: string, path: string): JsonObject {
  const item = markupOf(image).find((candidate) => candidate.id === id);
  if (item) return item;
  throw invalid(
    `The image has no markup "${id}". It has: ${
      markupOf(image)
        .slice(0, 20)
        .map((one) => one.id)
        .join(", ") || "none"
    }.`,
    path,
  );
}

/** Turns or mirrors the crop and the markup with the picture. `move` maps a point of the unit square. */
function carried(image: Block, move: (x: number, y: number) => [number, number]): JsonObject {
  const point = (x: unknown, y: unknown, scale = 1): number[] =>
    move(Number(x) / scale, Number(y) / scale).map((value) => Math.round(value * scale * 1e6) / 1e6);
  const markup = markupOf(image).map((item) => {
    const moved = { ...item };
    for (const [x, y] of [
      ["x", "y"],
      ["x1", "y1"],
      ["x2", "y2"],
    ] as const)
      if (x in item) [moved[x], moved[y]] = point(item[x], item[y]);
    const { points } = item;
    if (Array.isArray(points))
      moved.points = points.flatMap((x, at) =>
        at % 3 === 0 ? [...point(x, points[at + 1]), points[at + 2] ?? 0] : [],
      );
    return moved;
  });
  const rect = crop.safeParse(image.data.crop).data;
  const [[x1 = 0, y1 = 0], [x2 = 0, y2 = 0]] = rect
    ? [point(rect.x, rect.y, 100), point(rect.x + rect.w, rect.y + rect.h, 100)]
    : [[], []];
  const turned = rect && {
    ...rect,
    x: Math.max(0, Math.min(x1, x2)),
    y: Math.max(0, Math.min(y1, y2)),
    w: Math.abs(x2 - x1),
    h: Math.abs(y2 - y1),
  };
  return { ...(markup.length > 0 && { markup }), ...(turned && { crop: turned }) };
}

const action = { result: "{id}" };

export const imageCommands: Command[] = [
  defineCommand({
    name: "image.crop",
    summary: "Crop a picture to a rectangle, in percent of it; null removes the crop.",
    args: z.object({ id: blockId, rect: crop.omit({ shape: true }).nullable(), shape: crop.shape.shape }),
    ...action,
    example: { id: "photo", rect: { x: 10, y: 10, w: 50, h: 50 }, shape: "circle" },
    run(draft, { id, rect, shape }) {
      const fits = !rect || (rect.w > 0 && rect.h > 0 && rect.x + rect.w <= 100 && rect.y + rect.h <= 100);
      if (!fits) throw invalid("The rectangle must have an area and lie within 0 to 100.", "/rect");
      return write(draft, imageOf(draft, id), { crop: rect && { ...rect, shape } });
    },
  }),
  defineCommand({
    name: "image.rotate",
    summary: "Turn a picture clockwise by quarter turns. Its crop and markup turn with it.",
    args: z.object({ id: blockId, turns: z.number().int().min(1).max(3) }),
    ...action,
    example: { id: "photo", turns: 1 },
    run(draft, { id, turns }) {
      const image = imageOf(draft, id);
      const turn = (x: number, y: number, left = turns): [number, number] =>
        left === 0 ? [x, y] : turn(1 - y, x, left - 1);
      return write(draft, image, {
        rotation: (Number(image.data.rotation ?? 0) + 90 * turns) % 360 || null,
        ...carried(image, turn),
      });
    },
  }),
  defineCommand({
    name: "image.flip",
    summary: "Mirror a picture left to right, with its crop and markup.",
    args: z.object({ id: blockId }),
    ...action,
    example: { id: "photo" },
    run(draft, { id }) {
      const image = imageOf(draft, id);
      const { flipX, rotation = 0, straighten = 0 } = image.data;
      // The mirror is applied before the turns, so mirroring what shows reverses them.
      const reversed = { rotation: (360 - Number(rotation)) % 360 || null, straighten: -Number(straighten) || null };
      return write(draft, image, { flipX: !flipX || null, ...reversed, ...carried(image, (x, y) => [1 - x, y]) });
    },
  }),
  defineCommand({
    name: "image.straighten",
    summary: "Set a picture's tilt, in degrees.",
    args: z.object({ id: blockId, degrees: z.number().min(-45).max(45) }),
    ...action,
    example: { id: "photo", degrees: 3 },
    run: (draft, { id, degrees }) => write(draft, imageOf(draft, id), { straighten: degrees || null }),
  }),
  defineCommand({
    name: "image.addMarkup",
    summary: "Draw on a picture. Coordinates run from 0 to 1.",
    args: z.object({ id: blockId, items: z.array(markupItem).min(1) }),
    result: "{markupIds}",
    example: { id: "photo", items: [{ type: "arrow", x1: 0.1, y1: 0.1, x2: 0.5, y2: 0.5 }] },
    run(draft, { id, items }) {
      const image = imageOf(draft, id);
      if (markupOf(image).length + items.length > MAX_MARKUP)
        throw invalid("A picture holds at most 500 markup items.", "/items");
      const added = items.map((item) => ({ id: newId(), ...item }));
      write(draft, image, { markup: [...markupOf(image), ...added] });
      return { markupIds: added.map((item) => item.id) };
    },
  }),
  defineCommand({
    name: "image.updateMarkup",
    summary: "Change keys of one markup item.",
    args: z.object({ id: blockId, markupId: z.string(), patch: z.record(z.string(), z.unknown()) }),
    ...action,
    example: { id: "photo", markupId: "note", patch: { text: "Slugs" } },
    run(draft, { id, markupId, patch }) {
      const image = imageOf(draft, id);
      const old = markupItemOf(image, markupId, "/markupId");
      const known = Object.entries(old).filter(([key]) => markupItem.options.some((option) => key in option.shape));
      const checked = check(markupItem, { ...Object.fromEntries(known), ...patch });
      if ("problems" in checked) throw invalid(checked.problems[0].message, `/patch${checked.problems[0].path}`);
      return write(draft, image, {
        markup: markupOf(image).map((item) => (item === old ? { ...old, ...checked.value } : item)),
      });
    },
  }),
  defineCommand({
    name: "image.removeMarkup",
    summary: "Remove the named markup items, or all.",
    args: z.object({ id: blockId, markupIds: z.array(z.string()).min(1).optional(), all: z.literal(true).optional() }),
    ...action,
    example: { id: "photo", all: true },
    run(draft, { id, markupIds, all }) {
      if (!markupIds === !all) throw invalid("Give either markupIds or all.");
      const image = imageOf(draft, id);
      const going = markupIds?.map((one, at) => markupItemOf(image, one, `/markupIds/${at}`)) ?? markupOf(image);
      const left = markupOf(image).filter((item) => !going.includes(item));
      return write(draft, image, { markup: left.length > 0 ? left : null });
    },
  }),
];
