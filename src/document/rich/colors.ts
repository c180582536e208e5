import { colord, extend, type Plugin } from "colord";
import names from "colord/plugins/names";

// The cast is needed because the plugin's type declarations describe its CommonJS build.
extend([names as unknown as Plugin]);

/** Each preset's light-theme text and background colour. */
export const PRESETS = {
  gray: ["#787774", "#f1f1ef"],
  brown: ["#9f6b53", "#f4eeee"],
  orange: ["#d9730d", "#fbecdd"],
  yellow: ["#cb9b00", "#fbf3db"],
  green: ["#448361", "#edf3ec"],
  blue: ["#337ea9", "#e7f3f8"],
  purple: ["#9065b0", "#f6f3f9"],
  pink: ["#c14c8a", "#f9f0f5"],
  red: ["#d44c47", "#fdebec"],
} as const;

export type Preset = keyof typeof PRESETS;
export const PRESET_NAMES = Object.keys(PRESETS) as [Preset, ...Preset[]];

export function isPreset(value: unknown): value is Preset {
  return typeof value === "string" && Object.hasOwn(PRESETS, value);
}

/**
 * Normalises an agent's CSS colour: names and variables stay, and anything else becomes the nearest preset. Undefined
 * if the colour should be dropped.
 */
export function storedColor(value: string, kind: "color" | "background"): string | undefined {
  if (/^var\(--[\w-]+\)$/.test(value)) return value;
  const name = value.trim().toLowerCase();
  if (name === "transparent" || (kind === "background" && (name === "white" || name === "black"))) return undefined;

  const color = colord(name);
  // colord looks names up in a plain object, where it also finds "constructor".
  if (!color.isValid() || color.alpha() === 0 || name in {}) return undefined;
  if (/^[a-z]+$/.test(name)) return name === "grey" ? "gray" : name;
  const exact = PRESET_NAMES.find((preset) => PRESETS[preset].some((hex) => color.isEqual(hex)));
  if (exact) return exact;
  const { h, s, l } = color.toHsl();
  // A white or near-black background is usually the page's background, copied along with the text, so drop it.
  if (kind === "background" && (l >= 98 || l <= 15)) return undefined;
  if (s < 12) return "gray";
  // Compare mainly by hue, so that pale and strong blues are both "blue". Saturation separates brown from orange.
  const gap = (preset: Preset): number => {
    const other = colord(PRESETS[preset][0]).toHsl();
    return Math.min(Math.abs(h - other.h), 360 - Math.abs(h - other.h)) + Math.abs(s - other.s) / 4;
  };
  return PRESET_NAMES.filter((preset) => preset !== "gray").sort((a, b) => gap(a) - gap(b))[0];
}
