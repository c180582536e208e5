import {
  type Doc,
  kindOf,
  MARKS,
  type Mark,
  nodesOf,
  sameMarks,
  sameWords,
  spelt,
  type Word,
  withMark,
  wordsIn,
} from "../model.js";
import { alike, isSign } from "../vocabulary.js";
import { type Inquiry, Unclear } from "./inquiry.js";
import { among, sameOrder } from "./order.js";
import { type Place, type Span, Trail } from "./trail.js";

/** One run of words that a change replaces, inserts or deletes. */
export interface Part extends Span {
  added: Word[];
}

/** The words that both texts have must be in the same order. */
export function partsBetween(old: Word[], next: Word[]): Part[] {
  const parts: Part[] = [];
  let [start, taken] = [0, 0];
  for (const word of [...among(spelt(old), spelt(next)), undefined]) {
    const [end, upTo] = [old, next].map((words) => (word === undefined ? words.length : spelt(words).indexOf(word)));
    if (end > start || upTo > taken) parts.push({ start, end, added: next.slice(taken, upTo) });
    [start, taken] = [end + 1, upTo + 1];
  }
  return parts;
}

const indexesOf = ({ start, end }: Span): number[] => Array.from({ length: end - start }, (_, at) => start + at);

/** Decides the words and marks of every text in `result`, whose structure is settled. */
export class WordMerge {
  readonly #inquiry: Inquiry;
  readonly #result: Doc;
  readonly #nodes: Set<string>;
  readonly #places = new Map<string, Place>();
  readonly #oldWords: Set<string>;
  readonly #wantedWords: Set<string>;
  /** For each text of `now` that changes: what becomes of each word, and the phrases for each gap. */
  readonly #edits = new Map<string, { words: (Word | undefined)[]; gaps: Word[][][] }>();

  constructor(inquiry: Inquiry, result: Doc) {
    [this.#inquiry, this.#result, this.#nodes] = [inquiry, result, new Set(nodesOf(result))];
    [this.#oldWords, this.#wantedWords] = [new Set(wordsIn(inquiry.from)), new Set(wordsIn(inquiry.to))];
    for (const [id, words] of Object.entries(inquiry.now.texts))
      for (const [index, { text }] of words.entries()) this.#places.set(text, { id, index });
  }

  run(): void {
    const { from, to, now } = this.#inquiry;
    for (const id of new Set([from, to, now].flatMap((doc) => Object.keys(doc.texts)))) {
      const [old, wanted, present] = [from, to, now].map((doc): Word[] | undefined => doc.texts[id]);
      if (old && wanted) this.#change(id, old, wanted, present);
      else if (old) this.#remove(id, old, present);
      else if (wanted) this.#add(id, wanted, present);
      else if (!this.#nodes.has(id)) this.#removeTheirs(present ?? []);
    }
    for (const [id, { words, gaps }] of this.#edits) {
      const ordered = (phrases: Word[][]) =>
        phrases.length > 1 ? this.#inquiry.either([phrases, phrases.toReversed()]) : phrases;
      if (!this.#nodes.has(id) && gaps.flat().length > 0) throw new Unclear("words belong in a text that is to go");
      this.#result.texts[id] = gaps.flatMap((phrases, at) => [...ordered(phrases).flat(), words[at] ?? []].flat());
    }
  }

  #add(id: string, wanted: Word[], present: Word[] | undefined): void {
    const inquiry = this.#inquiry;
    if (present) {
      if (!sameWords(wanted, present)) throw new Unclear("something came back and has changed since");
      return;
    }
    this.#checkNoneBack(wanted);
    const isTwin = ([other, words]: [string, Word[]]) => !inquiry.from.texts[other] && sameWords(words, wanted);
    if (wanted.length > 0 && Object.entries(inquiry.now.texts).some(isTwin))
      throw new Unclear("both sides added the same text");
    this.#result.texts[id] = wanted;
    if (this.#nodes.has(id) || wanted.length === 0) return;
    if (wanted.some(({ text }) => this.#oldWords.has(text))) throw new Unclear("moved words have lost their cell");
    inquiry.allow("a cell has lost its row or column");
  }

  #remove(id: string, old: Word[], present: Word[] | undefined): void {
    const inquiry = this.#inquiry;
    if (present && sameWords(old, present)) return;
    this.#checkFollowable(old, []);
    const trail = this.#trail(id);
    if (present) {
      const theirs = present.filter(({ text }) => !spelt(old).includes(text));
      if (
        theirs.length > 0 &&
        old.length > 0 &&
        !trail.places.some(Boolean) &&
        inquiry.way === "undo" &&
        kindOf(id) !== "cell"
      )
        throw new Unclear("others rewrote all of what is to go");
      this.#removeTheirs(theirs);
      inquiry.allow("others changed what is to go");
    }
    const carried = trail.places.flatMap((place, at) => (place && place.id !== id ? [{ place, at }] : []));
    if (carried.some(({ at }) => isSign(old[at].text) && !trail.isPlain(at)))
      throw new Unclear("only punctuation is left of a phrase");
    for (const { place, at } of carried) {
      if (!inquiry.from.texts[place.id]) throw new Unclear("what is to go was split");
      const restyled = !sameMarks(old[at].marks, trail.wordAt(place).marks);
      if (inquiry.way === "accept" || restyled || carried.length < old.length)
        inquiry.allow("others changed what is to go");
      else if (!trail.isPlain(at)) inquiry.allow("little shows where words were carried");
      this.#edit(place.id).words[place.index] = undefined;
    }
    // The block is gone, but perhaps by a join and a rewrite, which the words do not show.
    if (!present) inquiry.mayName = true;
  }

  #removeTheirs(words: Word[]): void {
    if (words.some(({ text }) => this.#wantedWords.has(text) || this.#oldWords.has(text)))
      throw new Unclear("words were carried into what is to go");
    if (words.length > 0) this.#inquiry.required.add("others wrote in what is to go");
  }

  #change(id: string, old: Word[], wanted: Word[], present: Word[] | undefined): void {
    const { from, now } = this.#inquiry;
    if (sameWords(old, wanted)) return;
    if (present && from.fileIds[id] && from.fileIds[id] !== now.fileIds[id]) throw new Unclear("a cell was made anew");
    if (present && sameWords(old, present)) {
      this.#checkNoneBack(wanted);
      this.#result.texts[id] = wanted;
      if (!this.#trail(id).stands) this.#inquiry.allow("little shows which item, row or column it is");
      return;
    }
    this.#checkFollowable(old, wanted);
    const trail = this.#trail(id);
    for (const mark of MARKS) this.#marks(trail, wanted, mark);
    for (const part of partsBetween(old, wanted)) this.#part(trail, part);
  }

  #checkNoneBack(wanted: Word[]): void {
    if (!this.#inquiry.repeats && wanted.some(({ text }) => !this.#oldWords.has(text) && this.#places.has(text)))
      throw new Unclear("words came back in another place");
  }

  #checkFollowable(old: Word[], wanted: Word[]): void {
    if (this.#inquiry.repeats) throw new Unclear("both changed a text whose words repeat");
    const [before, after] = [spelt(old), spelt(wanted)];
    const leaves = before.some((word) => !after.includes(word) && this.#wantedWords.has(word));
    const arrives = after.some((word) => !before.includes(word) && this.#oldWords.has(word));
    if (leaves || arrives || !sameOrder(among(before, after), among(after, before)))
      throw new Unclear("the change moves words in a text that others changed");
  }

  #part(trail: Trail, part: Part): void {
    const standing = indexesOf(part).filter((at) => trail.places[at]);
    const back = part.added.filter(({ text }) => this.#places.has(text));
    const removed = spelt(trail.words.slice(part.start, part.end));
    const real = standing.filter((at) => !isSign(trail.words[at].text));
    if (real.some((at) => trail.isInNewSentence(at))) this.#inquiry.allow("words stand in a mostly new sentence");
    const anchored = (at: number) => trail.follows(at) || trail.follows(at + 1);
    if (real.length === 0 && !standing.every(anchored)) throw new Unclear("only punctuation is left of a phrase");
    if (standing.some((at) => !real.includes(at) && !anchored(at) && !trail.atHome(at)))
      throw new Unclear("a sign that moved alone may as well be a new one");

    if (back.length > 0) this.#alreadyBack(trail, part, standing.length === 0 && back.length === part.added.length);
    else if (removed.length === 0) this.#insert(trail, part);
    else if (standing.length === 0) this.#gone(trail, part, removed);
    else this.#replace(trail, part, standing);
  }

  #alreadyBack(trail: Trail, part: Part, wholly: boolean): void {
    const there = trail.around(part).strangers.map((place) => trail.wordAt(place));
    if (!wholly || among(spelt(part.added), spelt(there)).length < part.added.length)
      throw new Unclear("words came back in part, or in another place");
    const id = this.#places.get(part.added[0].text)?.id;
    const beside = [part.start - 1, part.end].some((at) => trail.isPlain(at) && trail.places[at]?.id === id);
    if (!this.#hasNeighbour(trail, part) || !(beside || id === trail.id))
      throw new Unclear("words came back, and their neighbours are gone");
    const places = part.added.map(({ text }) => this.#places.get(text) as Place);
    if (places.some((place, nth) => place.id !== id || place.index !== places[0].index + nth))
      this.#inquiry.allow("words came back, and are parted");
    if (sameWords(there, part.added)) return;
    // Others' words beside or among them make it look like a phrase of theirs.
    if (part.end === part.start) throw new Unclear("words came back among others");
    this.#inquiry.allow("words came back among others");
  }

  /** Whether a neighbouring word, or the edge of a text that is plainly the same, still marks a place. */
  #hasNeighbour(trail: Trail, { start, end }: Span): boolean {
    const { words } = trail;
    const known = trail.stands && (words.length === end - start || words.some((_, at) => trail.atHome(at)));
    const marks = (at: number, step: number): boolean =>
      words[at] ? trail.isPlain(at) && (!isSign(words[at].text) || marks(at + step, step)) : known;
    return marks(start - 1, -1) || marks(end, 1);
  }

  #insert(trail: Trail, part: Part): void {
    const inquiry = this.#inquiry;
    const { gaps, strangers } = trail.around(part);
    if (gaps.length === 0) {
      if (trail.isBlurred) throw new Unclear("the words do not show which item, row or column is which");
      inquiry.overtaken("the text is gone", { id: trail.id, words: spelt(part.added) });
      inquiry.allow("a place lost its neighbours");
      return;
    }
    if (!this.#hasNeighbour(trail, part)) {
      if (!trail.stands || trail.places.some((place, at) => place && !trail.atHome(at)))
        throw new Unclear("little shows where a place went");
      inquiry.allow("a place lost its neighbours");
    }
    const nearest = [
      trail.places.findLastIndex((place, at) => place && at < part.start),
      trail.places.findIndex((place, at) => place && at >= part.end),
    ];
    const strayed = nearest.filter((at) => trail.places[at] && !trail.isPlain(at));
    if (strayed.some((at) => isSign(trail.words[at].text) && !trail.follows(at) && !trail.follows(at + 1)))
      throw new Unclear("a sign that moved alone may as well be a new one");
    if (strayed.length > 0) inquiry.allow("little shows where words were carried");
    if (nearest.some((at) => trail.isInNewSentence(at))) inquiry.allow("words stand in a mostly new sentence");
    this.#allowIfAlike(trail, spelt(part.added), strangers);
    this.#put(trail, part, inquiry.either(gaps), [part.start - 1, part.end]);
  }

  #gone(trail: Trail, part: Part, removed: string[]): void {
    const inquiry = this.#inquiry;
    const { strangers } = trail.around(part);
    const skip = { id: trail.id, words: [...removed, ...spelt(part.added)] };
    this.#allowIfAlike(trail, removed, strangers);
    if (trail.isBlurred) inquiry.allow("little shows which item, row or column it is");
    if (part.added.length > 0) {
      inquiry.overtaken("others replaced or deleted the words", skip);
      return;
    }
    // Words that are to go and have gone are both "already back" and "removed by others".
    inquiry.mayName = true;
    const framed = [part.start - 1, part.end].every((at) => (trail.words[at] ? trail.atHome(at) : trail.stands));
    if (inquiry.way === "accept") {
      if (strangers.length > 0 || !trail.stands || !this.#hasNeighbour(trail, part))
        inquiry.allow("others replaced the words that are to go");
    } else if (framed && strangers.some((place) => !this.#oldWords.has(trail.wordAt(place).text))) {
      inquiry.overtaken("others replaced the words", skip);
    }
  }

  #replace(trail: Trail, part: Part, standing: number[]): void {
    const inquiry = this.#inquiry;
    const places = standing.map((at) => trail.places[at] as Place);
    // Where others replaced all the words, the punctuation that is left may as well be part of their phrase.
    const onlySigns = standing.every((at) => isSign(trail.words[at].text)) && standing.length < part.end - part.start;
    if (onlySigns && part.added.length === 0 && trail.around(part).strangers.length > 0) {
      inquiry.mayName = true;
      if (inquiry.either([false, true])) return;
    }
    for (const { id, index } of places) this.#edit(id).words[index] = undefined;
    if (!standing.every((at) => trail.isPlain(at))) inquiry.allow("little shows where words were carried");
    if (standing.some((at, nth) => !sameMarks(trail.words[at].marks, trail.wordAt(places[nth]).marks)))
      inquiry.allow("others formatted the words");
    const missing = indexesOf(part).filter((at) => !trail.places[at]);
    const unbroken = standing.slice(1).every((at) => trail.follows(at));
    if (missing.length === 0 && unbroken) {
      if (part.added.length > 0) this.#put(trail, part, places[0], [part.start - 1, ...standing, part.end]);
      return;
    }

    const holes = missing.flatMap((at) => trail.around({ start: at, end: at + 1 }).strangers);
    const together = places.every(
      ({ id, index }, nth) => id === places[0].id && index >= (places[nth - 1]?.index ?? 0),
    );
    const inside = together && places[places.length - 1].index - places[0].index >= places.length;
    if (missing.length > 0) inquiry.mayName = true;
    this.#allowIfAlike(trail, spelt(missing.map((at) => trail.words[at])), holes);
    if (part.added.length === 0) {
      if (inquiry.way === "accept") inquiry.allow("others changed a phrase that is to go");
      else if (holes.length > 0 && missing.length >= standing.length) inquiry.allow("others replaced most of a phrase");
      return;
    }
    const rewritten = together && holes.some((place) => !this.#oldWords.has(trail.wordAt(place).text));
    if (inquiry.way === "accept" && (inside || rewritten)) inquiry.required.add("others wrote inside the phrase");
    inquiry.allow("others wrote inside a phrase, or removed part of it");
    this.#scatter(trail, part, places, holes.length > 0 && inquiry.way === "undo");
  }

  /** The words for a broken phrase may come anywhere among what is in its place, also one by one, but in their order. */
  #scatter(trail: Trail, part: Part, places: Place[], optional: boolean): void {
    const inquiry = this.#inquiry;
    // Where others replaced some of the words, theirs may stand for the old ones.
    if (optional && inquiry.either([false, true])) return;
    const kept = (gap: Place) => this.#edit(gap.id).words.slice(0, gap.index).filter(Boolean).length;
    const distinct = new Map([...trail.around(part).gaps, ...places].map((gap) => [`${gap.id} ${kept(gap)}`, gap]));
    const phrases = new Map<Place, Word[]>();
    let last: Place | undefined;
    for (const word of part.added) {
      const open = [...distinct.values()].filter(({ id, index }) => id !== last?.id || index >= last.index);
      last = inquiry.either(open);
      phrases.set(last, [...(phrases.get(last) ?? []), word]);
    }
    const near = [part.start - 1, ...indexesOf(part), part.end];
    for (const [gap, added] of phrases) this.#put(trail, { ...part, added }, gap, near);
  }

  /** Puts a part's new words in a gap. They may take on a mark that others have given the words at `near`. */
  #put(trail: Trail, { added }: Part, { id, index }: Place, near: number[]): void {
    let words = added;
    for (const mark of MARKS) {
      const values = near.flatMap((at) => {
        const place = trail.places[at];
        const value = place && trail.wordAt(place).marks[mark];
        return place && value !== trail.words[at].marks[mark] ? [value] : [];
      });
      const restyled = [...new Set(values)].map((value) => words.map((word) => withMark(word, mark, value)));
      words = this.#inquiry.either([words, ...restyled]);
    }
    this.#edit(id).gaps[index].push(words);
  }

  #marks(trail: Trail, wanted: Word[], mark: Mark): void {
    const goals = trail.words.map((word) => wanted.find(({ text }) => text === word.text) ?? word);
    const changeAt = (at: number) => {
      const [old, goal] = [trail.words[at]?.marks[mark], goals[at]?.marks[mark]];
      return old === goal ? undefined : `${old} ${goal}`;
    };
    for (let start = 0, end = 1; start < goals.length; start = end++) {
      if (!changeAt(start)) continue;
      while (changeAt(end) === changeAt(start)) end++;
      this.#markRun(trail, { start, end }, mark, goals[start].marks[mark]);
    }
  }

  #markRun(trail: Trail, span: Span, mark: Mark, goal: Word["marks"][Mark]): void {
    const inquiry = this.#inquiry;
    const old = trail.words[span.start].marks[mark];
    const skip = { id: trail.id, words: spelt(trail.words.slice(span.start, span.end)) };
    const set = (place: Place) => {
      const { words } = this.#edit(place.id);
      const word = words[place.index];
      if (word) words[place.index] = withMark(word, mark, goal);
    };
    const missing = indexesOf(span).filter((at) => !trail.places[at]);
    const holes = missing.flatMap((at) => trail.around({ start: at, end: at + 1 }).strangers);
    const respelt = this.#allowIfAlike(trail, spelt(missing.map((at) => trail.words[at])), holes);
    if (missing.length > 0 && trail.isBlurred) inquiry.allow("little shows which item, row or column it is");
    const between = indexesOf(span).flatMap((at) =>
      at > span.start ? trail.around({ start: at, end: at }).strangers : [],
    );
    const strangers = [...holes, ...between];
    const has = (value: unknown) => (place: Place) => trail.wordAt(place).marks[mark] === value;

    if (missing.length === span.end - span.start && !respelt && !(holes.length > 0 && holes.every(has(goal))))
      inquiry.overtaken("the words to format are gone", skip);
    else if (missing.length > 0 && inquiry.way === "accept") inquiry.allow("some of the words to format are gone");
    else if (missing.length > 0) inquiry.mayName = true;

    for (const at of indexesOf(span)) {
      const place = trail.places[at];
      if (!place) continue;
      const { marks, text } = trail.wordAt(place);
      if (isSign(text) && !trail.follows(at)) throw new Unclear("only punctuation is left of a phrase");
      if (!trail.isPlain(at)) inquiry.allow("little shows where words were carried");
      if (MARKS.some((other) => other !== mark && marks[other] !== trail.words[at].marks[other]))
        inquiry.allow("others formatted the words");
      if (marks[mark] === old) set(place);
      else if (marks[mark] !== goal) inquiry.overtaken("others set the mark again", skip);
    }
    // What others typed into the run may go with it, or stay as they typed it.
    const followers = strangers.filter(has(old));
    for (const id of new Set(followers.map((place) => place.id)))
      if (inquiry.either([false, true])) for (const place of followers) if (place.id === id) set(place);
    // So may old words that they moved into it.
    for (const at of indexesOf(span).slice(1)) {
      const [left, right] = [trail.places[at - 1], trail.places[at]];
      if (!left || left.id !== right?.id) continue;
      const inside = indexesOf({ start: left.index + 1, end: right.index }).map((index) => ({ id: left.id, index }));
      const movedIn = inside.some((place) => this.#oldWords.has(trail.wordAt(place).text));
      if (movedIn && inquiry.either([false, true])) for (const place of inside.filter(has(old))) set(place);
    }
  }

  #allowIfAlike(trail: Trail, words: string[], strangers: Place[]): boolean {
    const moved = trail.places.flatMap((place, at) => (place?.id === trail.id && !trail.atHome(at) ? [place] : []));
    const found = [...strangers, ...moved].some((place) => words.some((word) => alike(word, trail.wordAt(place).text)));
    if (found) this.#inquiry.allow("others changed the letters of a word");
    return found;
  }

  #trail(id: string): Trail {
    return new Trail(this.#inquiry, id, this.#places, this.#oldWords);
  }

  #edit(id: string): { words: (Word | undefined)[]; gaps: Word[][][] } {
    const words = this.#inquiry.now.texts[id];
    const edit = this.#edits.get(id) ?? { words: [...words], gaps: Array.from({ length: words.length + 1 }, () => []) };
    this.#edits.set(id, edit);
    return edit;
  }
}
