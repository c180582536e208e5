import { shownBy } from "../../dialects/convert/html-embeds.js";
import { withoutNode } from "../../dialects/prosemirror/common-text.js";
import { CoscribeError } from "../../document/errors.js";
import { canonical, type Json } from "../../document/json.js";
import type { BlockNode } from "../../document/model.js";
import { acceptMarks, acceptRich, type Destination, heldValues } from "../../document/rich/accept.js";
import { richInput } from "../../document/rich/schema.js";
import { isRich, type Rich, type Segment, tidy } from "../../document/rich/text.js";

/** `fitRich` for the text of each node. */
export function fitNodes(nodes: BlockNode[], to: Destination): BlockNode[] {
  return nodes.map(({ data, children, ...node }) =>
    Object.assign(
      node,
      { data: isRich(data?.text) ? { ...data, text: fitRich(data.text, to) } : data },
      children && { children: fitNodes(children, to) },
    ),
  );
}

/** Drops the marks that validation would refuse, and turns the embeds that it would refuse into text, with a warning. */
export function fitRich(rich: Rich, to: Destination): Rich {
  const held = heldValues(to.existing);
  return tidy(rich.map((segment) => (segment.marks || segment.embed ? fitSegment(segment, to, held) : segment)));
}

function fitSegment({ text, embed, marks: given = {} }: Segment, to: Destination, held: Set<string>): Segment {
  const attempt = <T>(check: () => T, outcome: string): T | undefined => {
    try {
      return check();
    } catch (error) {
      if (!(error instanceof CoscribeError)) throw error;
      to.warn("MARKDOWN_DEGRADED", `${error.message} ${outcome}`);
      return undefined;
    }
  };
  const kept: [string, Json | undefined][] = [];
  for (const [key, value] of Object.entries(given)) {
    const accepted = attempt(() => acceptMarks({ [key]: value }, to, held), "The text was kept without that mark.");
    if (/^(color|background)$/.test(key) && accepted?.[key] && accepted[key] !== value)
      to.warn("MARKDOWN_DEGRADED", `The colour ${value} became ${accepted[key]}, the nearest that the editor has.`);
    kept.push(...Object.entries(accepted ?? {}).filter(([, set]) => set !== null));
  }
  const marks = Object.fromEntries(kept) as Segment["marks"];
  if (!embed) return { text, marks };
  if (held.has(canonical(embed))) return { embed, marks };
  if (!richInput.safeParse([{ embed }]).success) {
    to.warn("MARKDOWN_DEGRADED", "An embed of an unknown kind was kept as text.");
    return { text: JSON.stringify(embed), marks };
  }
  if (attempt(() => acceptRich([{ embed } as never], to), "It became text.")) return { embed, marks };
  if (embed.node) return fitSegment(withoutNode({ embed, marks }), to, held);
  if (embed.equation) return { text: `$${embed.equation.expression}$`, marks };
  const shown = shownBy(embed.html ?? "").map((part) => (typeof part === "string" ? part : part.alt));
  return { text: embed.page?.id ?? shown.join(" "), marks };
}
