import { kindOf, linesOf, spelt, type Word } from "../model.js";
import { isSign } from "../vocabulary.js";
import type { Inquiry } from "./inquiry.js";
import { perhapsMoved } from "./order.js";

/** A word of the present document, or the gap before it. */
export interface Place {
  id: string;
  index: number;
}

/** The words `start` to `end` of a text, without `end`. */
export interface Span {
  start: number;
  end: number;
}

/** This many words in a row are not in another place by chance. */
const TELLING_RUN = 3;

/** Where the words of one text of `from` are now, and how plainly the present document shows it. */
export class Trail {
  readonly id: string;
  readonly words: Word[];
  readonly places: (Place | undefined)[];
  readonly #inquiry: Inquiry;
  readonly #oldWords: Set<string>;
  readonly #reordered: string[];

  constructor(inquiry: Inquiry, id: string, places: Map<string, Place>, oldWords: Set<string>) {
    [this.id, this.words, this.#inquiry, this.#oldWords] = [id, inquiry.from.texts[id], inquiry, oldWords];
    this.places = this.words.map(({ text }) => places.get(text));
    this.#reordered = perhapsMoved(spelt(this.words), spelt(inquiry.now.texts[id]));
  }

  wordAt({ id, index }: Place): Word {
    return this.#inquiry.now.texts[id][index];
  }

  /** Whether word `at` still comes right after the one before it. */
  follows(at: number): boolean {
    const [left, right] = [this.places[at - 1], this.places[at]];
    return !!left && !!right && left.id === right.id && left.index + 1 === right.index;
  }

  /** Whether the text itself is still there, and known for what it is. */
  get stands(): boolean {
    return !!this.#inquiry.now.texts[this.id] && !this.isBlurred;
  }

  /** Whether the words leave it open which item, row or column holds the text now. */
  get isBlurred(): boolean {
    return linesOf(this.id).some((id) => this.#inquiry.blurred.has(id));
  }

  atHome(at: number): boolean {
    return this.places[at]?.id === this.id && this.stands && !this.#reordered.includes(this.words[at].text);
  }

  /** Whether word `at` stands, and where it was carried, enough went with it to show that it is the same word. */
  isPlain(at: number): boolean {
    const place = this.places[at];
    if (!place) return false;
    if (this.atHome(at)) return true;
    // Cells often hold equal values, so one that was removed or rewritten need not have given its words to another.
    const home = this.#inquiry.now.texts[this.id];
    const rewritten = !home || home.some(({ text }) => !spelt(this.words).includes(text));
    if (kindOf(this.id) === "cell" && place.id !== this.id && rewritten) return false;
    let [start, end] = [at, at + 1];
    while (this.follows(start)) start--;
    while (this.follows(end)) end++;
    const run = this.words.slice(start, end).filter(({ text }) => !isSign(text)).length;
    if (run >= TELLING_RUN) return true;
    const { from, now } = this.#inquiry;
    const splitOff = !from.texts[place.id] && now.texts[place.id].length === end - start;
    return splitOff && run >= 2 && kindOf(place.id) !== "cell" && kindOf(this.id) !== "cell";
  }

  /** Whether others ended a sentence amid the text's words, and word `at` now stands beside that in a mostly new one. */
  isInNewSentence(at: number): boolean {
    if (!this.atHome(at)) return false;
    const [now, own] = [spelt(this.#inquiry.now.texts[this.id]), spelt(this.words)];
    const { index } = this.places[at] as Place;
    const ends = now.flatMap((word, place) => (/[.!?。！？]/.test(word) && isSign(word) ? [place] : []));
    const [start, end] = [ends.findLast((one) => one < index) ?? -1, ends.find((one) => one >= index) ?? now.length];
    const isOwn = (word: string) => !isSign(word) && own.includes(word);
    const divides = (place: number) =>
      !own.includes(now[place]) && place >= 0 && now.slice(0, place).some(isOwn) && now.slice(place).some(isOwn);
    const sentence = now.slice(start + 1, end).filter((word) => !isSign(word));
    return [start, end].some(divides) && 2 * sentence.filter(isOwn).length < sentence.length;
  }

  /** The gaps where a span would be by its nearest standing neighbours, and the words that others have put there. */
  around({ start, end }: Span): { gaps: Place[]; strangers: Place[] } {
    const { from, now } = this.#inquiry;
    const [own, inside] = [spelt(this.words), spelt(this.words.slice(start, end))];
    const [gaps, strangers] = [new Map<string, Place>(), new Map<string, Place>()];
    const walk = (first: Place, step: 1 | -1) => {
      for (let { id, index } = first; ; index += step) {
        gaps.set(`${id} ${index}`, { id, index });
        const next = { id, index: step > 0 ? index : index - 1 };
        const text = this.wordAt(next)?.text;
        if (text !== undefined && inside.includes(text)) continue;
        // In another text, the words that it has always had are no part of this place.
        if (text === undefined || own.includes(text) || (id !== this.id && this.#oldWords.has(text))) return;
        strangers.set(`${id} ${next.index}`, next);
      }
    };
    const home = now.texts[this.id];
    const [left, right] = [this.places.slice(0, start).findLast(Boolean), this.places.slice(end).find(Boolean)];
    // The end of a text goes with its last words when they are split off.
    const endLeft = end === this.words.length && this.isPlain(start - 1) && !from.texts[left?.id ?? ""];
    if (left) walk({ ...left, index: left.index + 1 }, 1);
    else if (home) walk({ id: this.id, index: 0 }, 1);
    if (right) walk(right, -1);
    else if (home && !endLeft) walk({ id: this.id, index: home.length }, -1);
    return { gaps: [...gaps.values()], strangers: [...strangers.values()] };
  }
}
