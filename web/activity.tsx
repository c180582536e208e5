import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { addressOf } from "./address.js";
import { type ApiError, call } from "./api.js";
import { Changes } from "./diff.js";
import { Icon } from "./icon.js";
import { Avatar } from "./people.js";
import type { Activity, Entry, Proposal } from "./use-activity.js";
import { useDiff } from "./use-diff.js";

interface Context {
  documentId: string;
  readOnly: boolean;
  offline: boolean;
  reveal(blockId: string): void;
}

type Action = "undo" | "accept" | "reject";

const CONFLICTS: Partial<Record<Action, string>> = {
  undo: "Not undone: it would take someone's later work with it. Nothing has changed.",
  accept: "Not accepted: what it changes has been edited since it was proposed. Nothing has changed.",
};
const VERBS: Record<string, string> = {
  undo: "undid an edit",
  redo: "redid an edit",
  comment: "commented",
};

export function ActivityPanel({
  activity,
  onClose,
  ...context
}: Context & { activity: Activity; onClose(): void }): JSX.Element {
  const { entries: batches, proposals, error, tag, showOlder } = activity;
  return (
    <aside class="activity" aria-label="Activity">
      <header class="bar">
        <h2>Activity</h2>
        <button type="button" class="button plain" aria-label="Close the activity panel" onClick={onClose}>
          <Icon name="close" />
        </button>
      </header>
      <div class="cards">
        {error && !context.offline && <p class="problem">{error}</p>}
        {proposals.length > 0 && <h3>To review</h3>}
        {proposals.map((proposal) => (
          <ProposalCard key={proposal.proposalId} proposal={proposal} {...context} />
        ))}
        {batches.length > 0 && <h3>Edits</h3>}
        {batches.map((entry) => (
          <BatchCard key={entry.batchId} entry={entry} {...context} />
        ))}
        {tag && proposals.length + batches.length === 0 && (
          <p class="hint">When an agent edits this document or proposes a change, you can review it here.</p>
        )}
        {showOlder && (
          <button type="button" class="button" onClick={showOlder}>
            Show older
          </button>
        )}
      </div>
    </aside>
  );
}

function ProposalCard({ proposal, ...context }: Context & { proposal: Proposal }): JSX.Element {
  const { proposalId, proposedBy, reason, time, others } = proposal;
  const { button, problem } = useActions(context, { proposalId });
  const diff = useDiff(proposal, { documentId: context.documentId, proposalId });
  return (
    <article class="card proposal" aria-label={`Proposal by ${proposedBy}`}>
      <Byline name={proposedBy} agent verb="proposes" time={time} />
      {reason && <p class="reason">{reason}</p>}
      <Changes diff={diff} reveal={context.reveal} />
      {others && (
        <p class="reason">
          It also changes{" "}
          {others.map(({ documentId }, index) => [
            index > 0 && ", ",
            <a key={documentId} href={addressOf(documentId)}>
              {documentId}
            </a>,
          ])}
          . Your decision holds for all.
        </p>
      )}
      {problem}
      <footer>
        {button("accept", "Accept", diff.error !== undefined)}
        {button("reject", "Reject")}
      </footer>
    </article>
  );
}

function BatchCard({ entry, ...context }: Context & { entry: Entry }): JSX.Element {
  const { batchId, kind, undone, acceptedBy, time } = entry;
  const { name, kind: authorKind } = entry.author;
  const verb = entry.restored ? "restored a version" : (VERBS[kind] ?? "edited");
  const { button, problem } = useActions(context, { batchId });
  const diff = useDiff(entry, { documentId: context.documentId, batchId });
  // A redo is taken back through the edit that it repeats.
  const undoable = kind === "edit" && !undone;
  return (
    <article class="card" data-undone={undone} aria-label={`${kind === "undo" ? "Undo" : "Edit"} by ${name}`}>
      <Byline name={name} agent={authorKind === "agent"} verb={verb} time={time} />
      <Changes diff={diff} reveal={context.reveal} />
      {undoable && problem}
      <footer>
        {undoable &&
          button(
            "undo",
            <>
              <Icon name="undo" />
              Undo
            </>,
          )}
        {undone && <span class="tag">Undone</span>}
        {acceptedBy && <span class="what">Accepted by {acceptedBy}</span>}
      </footer>
    </article>
  );
}

function Byline({
  name,
  agent,
  verb,
  time,
}: {
  name: string;
  agent: boolean;
  verb: string;
  time: string;
}): JSX.Element {
  const date = new Date(time);
  const today = date.toDateString() === new Date().toDateString();
  return (
    <header>
      <Avatar name={name} agent={agent} />
      <span class="who">
        <b>{name}</b> {verb}
      </span>
      <time dateTime={date.toISOString()} title={date.toLocaleString()}>
        {date.toLocaleString([], today ? { timeStyle: "short" } : { month: "short", day: "numeric" })}
      </time>
    </header>
  );
}

/** A card's buttons, and why the last one pressed was refused. */
function useActions(
  { documentId, readOnly, offline, reveal }: Context,
  target: object,
): {
  button(action: Action, label: ComponentChildren, barred?: boolean): ComponentChildren;
  problem: ComponentChildren;
} {
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState<JSX.Element>();
  const run = async (action: Action): Promise<void> => {
    setBusy(true);
    setProblem(undefined);
    try {
      await call(action, { documentId, ...target });
    } catch (failure) {
      const {
        code,
        message,
        blockIds: [blockId],
      } = failure as ApiError;
      setProblem(
        <p class="problem" role="alert">
          {(code === "CONFLICT" && blockId && CONFLICTS[action]) || message}{" "}
          {blockId && (
            <button type="button" class="link" onClick={(): void => reveal(blockId)}>
              Show where
            </button>
          )}
        </p>,
      );
    }
    setBusy(false);
  };
  const button = (action: Action, label: ComponentChildren, barred = false): ComponentChildren =>
    !readOnly && (
      <button
        type="button"
        class={action === "accept" ? "button primary" : "button"}
        disabled={busy || offline || barred}
        onClick={(): Promise<void> => run(action)}
      >
        {label}
      </button>
    );
  return { button, problem };
}
