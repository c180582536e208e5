import { copy, type Doc, nodesOf, pruned, renamed, show, wordsIn } from "../model.js";
import { emptyHeirs, hasRewrittenLine, movesRewrittenItem, weighIdentities, withTrueIds } from "./identity.js";
import { Inquiry, type Question, type Skip, Unclear } from "./inquiry.js";
import { mergeStructure } from "./structure.js";
import { partsBetween, WordMerge } from "./words.js";

/** Every right answer to a question. */
export interface Verdict {
  question: Question;
  /** Why the answer may be CONFLICT, and why it must be. */
  allowed: string[];
  required: string[];
  /** The documents that an `ok` may leave. */
  results: Doc[];
  /** Set when there is no such list, so that only the rules of `bounds.ts` hold. */
  unclear?: string;
  /** The parts that an undo must name as skipped, and whether it may name more. */
  skips: Skip[];
  mayName: boolean;
}

/** The blocks of a rewritten row or column may have kept their ids, so it is right to take it for the same or another. */
export function verdictOn(question: Question): Verdict {
  const asOther = verdictWithHeirs(question, false);
  if (!question.cellsAreBlocks || !hasRewrittenLine(question)) return asOther;
  return eitherOf(verdictWithHeirs(question, true), asOther);
}

/** Where an empty block has gone and one just like it has come, it is right to take them for one block, or for two. */
function verdictWithHeirs(question: Question, keepsLines: boolean): Verdict {
  const [asTwo, heirs] = [verdictByIds(question, keepsLines), emptyHeirs(question)];
  if (heirs.size === 0) return asTwo;
  const [from, to] = [question.from, question.to].map((doc) => renamed(doc, (id) => heirs.get(id) ?? id));
  const either = eitherOf(verdictByIds({ ...question, from, to }, keepsLines), asTwo);
  return { ...either, skips: either.skips.filter(({ id }) => !heirs.has(id)) };
}

/** What is right if something may be read as one thing or as two. */
function eitherOf(asOne: Verdict, asTwo: Verdict): Verdict {
  const both = [asOne, asTwo];
  const required = both.every((one) => one.required.length > 0) ? asTwo.required : [];
  return {
    ...(asOne.unclear ? asOne : asTwo),
    allowed: both.flatMap((one) => [...one.allowed, ...one.required]),
    required,
    results: both.flatMap(({ results }) => results),
    skips: asTwo.skips.filter(({ id }) => asOne.skips.some((skip) => skip.id === id)),
    mayName: both.some(({ mayName, skips }) => mayName || skips.length > 0),
  };
}

function verdictByIds(question: Question, keepsLines: boolean): Verdict {
  const { from, to, now } = question;
  const plain = { question, allowed: [], required: [], skips: [] };
  if (show(now) === show(from)) return { ...plain, results: [to], mayName: false };
  if (show(now) === show(to))
    return { ...plain, results: [now], mayName: question.repeats || removesOutright(question) };

  const inquiry = new Inquiry(question);
  try {
    if (!question.hasIds) weighIdentities(inquiry, keepsLines);
    const results = inquiry.everyResult(() => {
      const result = copy(inquiry.now);
      mergeStructure(inquiry, result);
      new WordMerge(inquiry, result).run();
      return withTrueIds(pruned(result));
    });
    const required = [...inquiry.required];
    return {
      question,
      allowed: [...inquiry.allowed],
      required,
      results: required.length > 0 ? [] : results,
      skips: [...inquiry.skips.values()],
      mayName: inquiry.mayName,
    };
  } catch (error) {
    if (!(error instanceof Unclear)) throw error;
    return { ...plain, allowed: [error.reason], results: [], unclear: error.reason, mayName: true };
  }
}

/** Whether the change takes something away and puts nothing in its place, which others may be said to have removed. */
function removesOutright(question: Question): boolean {
  const { from, to, hasIds } = question;
  if (!hasIds && movesRewrittenItem(question)) return true;
  const [nodes, words] = [new Set(nodesOf(to)), new Set(wordsIn(to))];
  const deletes = ([id, old]: [string, Doc["texts"][string]]) =>
    old.some(({ text }) => words.has(text) && !to.texts[id].some((word) => word.text === text)) ||
    partsBetween(old, to.texts[id]).some(({ added }) => added.length === 0);
  return nodesOf(from).some((id) => !nodes.has(id)) || Object.entries(from.texts).some(deletes);
}
