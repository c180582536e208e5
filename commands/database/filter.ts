import { withArticle } from "../../src/document/article.js";
import { isObject, type Json, type JsonObject } from "../../src/document/json.js";
import type { Block } from "../../src/document/model.js";
import { cannot, invalid } from "../actions.js";
import { type Database, optionOf, type Property } from "./model.js";
import { asText, hasOptions, NOT_COMPUTED, shownValue } from "./values.js";

type Test = (row: Block) => boolean;
type Operator = (shown: Json | undefined, wanted: Json | undefined) => boolean;

const lower = (value: Json | undefined): string => asText(value).toLowerCase();
const not =
  (operator: Operator): Operator =>
  (shown, wanted): boolean =>
    !operator(shown, wanted);
const same: Operator = (shown, wanted) => lower(shown) === lower(wanted);
const within: Operator = (shown, wanted) => lower(shown).includes(lower(wanted));
const holds: Operator = (shown, wanted) =>
  Array.isArray(shown) &&
  shown.some((item) => (isObject(item) ? item.id : item) === (isObject(wanted) ? wanted.id : wanted));
const numeric =
  (compare: (a: number, b: number) => boolean): Operator =>
  (shown, wanted): boolean =>
    typeof shown === "number" && compare(shown, Number(wanted));

const DAY_MS = 86_400_000;
const dayOf = (value: Json | undefined): string => String(value ?? "").slice(0, 10);
const dated =
  (compare: (day: string, wanted: Json | undefined) => boolean): Operator =>
  (shown, wanted): boolean =>
    shown !== undefined && compare(dayOf(shown), wanted);

/** The server's own day, moved by some days, months and years. */
function today(days = 0, months = 0): string {
  const now = new Date();
  return new Date(Date.UTC(now.getFullYear(), now.getMonth() + months, now.getDate()) + days * DAY_MS)
    .toISOString()
    .slice(0, 10);
}

/** From today back or forward by one week, month or year. `this` is the calendar one; weeks start on Monday. */
function period(direction: unknown, unit: unknown, count = 1): [string, string] {
  const now = new Date();
  const [days, months] = { day: [1, 0], week: [7, 0], month: [0, 1], year: [0, 12] }[String(unit)] ?? [7, 0];
  if (direction === "past") return [today(-(days ?? 0) * count, -(months ?? 0) * count), today()];
  if (direction === "next") return [today(), today((days ?? 0) * count, (months ?? 0) * count)];
  const monday = -((now.getDay() + 6) % 7);
  const prefix = today().slice(0, { day: 10, month: 7, year: 4 }[String(unit)]);
  return unit === "week" ? [today(monday), today(monday + 6)] : [prefix, `${prefix}~`];
}

const between = (day: string, [start, end]: string[]): boolean => day >= (start ?? "") && day <= (end ?? "");
const relative = (direction: string, unit: string): [string, Operator] => [
  `${direction}_${unit}`,
  dated((day) => between(day, period(direction, unit))),
];

const TEXT = {
  equals: same,
  does_not_equal: not(same),
  contains: within,
  does_not_contain: not(within),
  starts_with: ((shown, wanted): boolean => lower(shown).startsWith(lower(wanted))) as Operator,
  ends_with: ((shown, wanted): boolean => lower(shown).endsWith(lower(wanted))) as Operator,
};
const CHOICE = { equals: same, does_not_equal: not(same) };
const LIST = { contains: holds, does_not_contain: not(holds) };
const NUMBER = {
  equals: numeric((a, b) => a === b),
  does_not_equal: not(numeric((a, b) => a === b)),
  greater_than: numeric((a, b) => a > b),
  less_than: numeric((a, b) => a < b),
  greater_than_or_equal_to: numeric((a, b) => a >= b),
  less_than_or_equal_to: numeric((a, b) => a <= b),
};
const onDay = dated((day, wanted) => day === dayOf(wanted));
const DATE = {
  equals: onDay,
  does_not_equal: not(onDay),
  before: dated((day, wanted) => day < dayOf(wanted)),
  after: dated((day, wanted) => day > dayOf(wanted)),
  on_or_before: dated((day, wanted) => day <= dayOf(wanted)),
  on_or_after: dated((day, wanted) => day >= dayOf(wanted)),
  is_between: dated((day, wanted) => between(day, String(wanted).split(/[/,]/).map(dayOf))),
  relative_to_today: dated(
    (day, wanted) => isObject(wanted) && between(day, period(wanted.direction, wanted.unit, Number(wanted.count ?? 1))),
  ),
  ...Object.fromEntries([
    relative("this", "week"),
    ...["past", "next"].flatMap((direction) => ["week", "month", "year"].map((unit) => relative(direction, unit))),
  ]),
};
const EMPTY: Record<string, Operator> = {
  is_empty: (shown): boolean => shown === undefined,
  is_not_empty: (shown): boolean => shown !== undefined,
};

const OPERATORS: Record<string, Record<string, Operator>> = {
  number: NUMBER,
  select: CHOICE,
  status: CHOICE,
  multiSelect: LIST,
  person: LIST,
  relation: LIST,
  date: DATE,
  createdTime: DATE,
  lastEditedTime: DATE,
  files: {},
  verification: {},
};

/** The property that a filter or a sort names. */
export function ruleProperty(database: Database, { propertyId, property: name }: JsonObject, path: string): Property {
  const property = database.property(String(propertyId ?? name), path);
  if (!NOT_COMPUTED.includes(property.type)) return property;
  throw cannot(
    "not-computed",
    `${property.name} is ${withArticle(property.type)}, which Coscribe does not compute, so it cannot filter or sort.`,
    path,
  );
}

/** A rule, a list of rules that must all hold, or `{conjunction, filterRules}`. A view's unfinished rule matches all. */
export function rowTest(database: Database, filter: Json | undefined, path: string, stored = false): Test {
  const rules = Array.isArray(filter) ? filter : isObject(filter) ? filter.filterRules : [];
  if (Array.isArray(rules)) {
    const inner = (at: number): string =>
      stored ? path : `${path}${Array.isArray(filter) ? "" : "/filterRules"}/${at}`;
    const tests = rules.map((rule, at) => rowTest(database, rule, inner(at), stored));
    const any = isObject(filter) && filter.conjunction === "or" && tests.length > 0;
    return (row): boolean => (any ? tests.some((test) => test(row)) : tests.every((test) => test(row)));
  }
  const rule = filter as JsonObject;
  const property = ruleProperty(database, rule, path);
  const operators = property.type === "checkbox" ? CHOICE : { ...(OPERATORS[property.type] ?? TEXT), ...EMPTY };
  const name = String(rule.operator);
  const operator = Object.entries(operators).find(([key]) => key === name)?.[1];
  if (!operator)
    throw invalid(
      `${property.name} (${property.type}) takes ${Object.keys(operators).join(", ")}, not "${name}".`,
      `${path}/operator`,
    );
  const needsValue = !/empty$|_(week|month|year)$/.test(name);
  const { value } = rule;
  if (needsValue && (value === undefined || value === null || (stored && value === ""))) {
    if (stored) return (): boolean => true;
    throw invalid(`${name} needs a value.`, `${path}/value`);
  }
  const expected =
    operators === CHOICE
      ? /^(true|false)$/
      : OPERATORS[property.type] === NUMBER
        ? /^-?[\d.]/
        : OPERATORS[property.type] === DATE && name !== "relative_to_today"
          ? /^\d{4}-\d\d-\d\d/
          : /^/;
  if (needsValue && !expected.test(String(value)))
    throw invalid(`${JSON.stringify(value)} is no value for ${property.name} (${property.type}).`, `${path}/value`);
  const wanted =
    needsValue && hasOptions(property.type)
      ? [value].flat().map((one) => optionOf(property, String(one), `${path}/value`).label)
      : [value];
  const negative = name.startsWith("does_not");
  return (row): boolean => {
    const shown = shownValue(property, row);
    return negative ? wanted.every((one) => operator(shown, one)) : wanted.some((one) => operator(shown, one));
  };
}
