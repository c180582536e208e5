import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Connection } from "./connection.js";
import { useRedraw } from "./hooks.js";
import { Icon } from "./icon.js";
import { me, rename } from "./person.js";

interface Member {
  name: string;
  color?: string;
  agent: boolean;
}

const SHOWN = 4;

export function Avatar({ name, color, agent }: Member): JSX.Element {
  const label = agent ? `${name} (agent)` : name;
  // A peer's colour is its own text, and `url(…)` would be a request.
  const backgroundColor = !agent && /^#[\da-f]{6}$/i.test(color ?? "") ? color : undefined;
  return (
    <span
      class={agent ? "avatar agent" : "avatar"}
      role="img"
      aria-label={label}
      title={label}
      style={{ backgroundColor }}
    >
      {agent ? <Icon name="agent" /> : [...name][0]?.toUpperCase()}
    </span>
  );
}

/** Who is in the room, each once however many tabs they have. */
export function People({ connection }: { connection: Connection }): JSX.Element {
  const { awareness } = connection;
  const redraw = useRedraw();
  useEffect(() => {
    awareness.on("change", redraw);
    return (): void => awareness.off("change", redraw);
  }, [awareness]);
  const members = new Map<unknown, Member>();
  for (const [clientId, { user, agent }] of awareness.getStates()) {
    if (typeof user?.name !== "string" || user.id === me.id) continue;
    members.set(user.id ?? clientId, {
      name: user.name.slice(0, 64),
      color: String(user.color),
      agent: Boolean(agent),
    });
  }
  const others = [...members].sort(([, a], [, b]) => Number(b.agent) - Number(a.agent));
  const rest = others.slice(SHOWN).map(([, { name }]) => name);
  return (
    <div class="people">
      {others.slice(0, SHOWN).map(([id, member]) => (
        <Avatar key={id} {...member} />
      ))}
      {rest.length > 0 && (
        <span class="avatar" role="img" aria-label={rest.join(", ")} title={rest.join(", ")}>
          +{rest.length}
        </span>
      )}
      <Me onRenamed={(): void => connection.introduce()} />
    </div>
  );
}

function Me({ onRenamed }: { onRenamed(): void }): JSX.Element {
  const [open, setOpen] = useState(false);
  const [input, button] = [useRef<HTMLInputElement>(null), useRef<HTMLButtonElement>(null)];
  useEffect(() => {
    input.current?.focus();
    input.current?.select();
  }, [open]);
  const close = (): void => {
    setOpen(false);
    button.current?.focus();
  };
  const save = (event: Event): void => {
    event.preventDefault();
    rename(input.current?.value ?? "");
    onRenamed();
    close();
  };
  return (
    <>
      <button
        ref={button}
        type="button"
        class="me"
        aria-label={`You are ${me.name}. Change your name`}
        aria-expanded={open}
        onClick={(): void => setOpen(!open)}
      >
        <Avatar name={me.name} color={me.color} agent={false} />
      </button>
      {open && (
        <form class="rename" onSubmit={save}>
          <label>
            Your name
            <input
              ref={input}
              class="field"
              defaultValue={me.name}
              maxLength={40}
              onKeyDown={({ key }): unknown => key === "Escape" && close()}
            />
          </label>
          <button type="submit" class="button primary">
            Save
          </button>
        </form>
      )}
    </>
  );
}
