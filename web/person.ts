import { nanoid } from "nanoid";

export interface Person {
  id: string;
  name: string;
  color: string;
}

const KEY = "coscribe.person.1";
/** Each carries white text. */
const COLORS = ["#1d4ed8", "#0e7490", "#b45309", "#be185d", "#15803d", "#b91c1c", "#4d7c0f", "#475569"];

function load(): Person {
  try {
    const { id, name, color } = JSON.parse(localStorage.getItem(KEY) ?? "");
    if (id && name && color) return { id, name, color };
  } catch {
    // A first visit, or a browser that keeps nothing.
  }
  const number = 10 + Math.floor(Math.random() * 90);
  return { id: nanoid(10), name: `Guest ${number}`, color: COLORS[number % COLORS.length] as string };
}

/** Who sits at this browser. */
export const me: Person = load();

export function rename(name: string): void {
  me.name = name.trim() || me.name;
  try {
    localStorage.setItem(KEY, JSON.stringify(me));
  } catch {
    // The name then lasts as long as the tab.
  }
}

rename(me.name);
