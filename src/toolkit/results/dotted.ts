export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The value at a dotted path. */
export function valueAt(data: unknown, path: string): unknown {
  return path.split(".").reduce((at, key) => (Object.hasOwn(Object(at), key) ? Object(at)[key] : undefined), data);
}

export function withValue(data: Record<string, unknown>, path: string, value: unknown): Record<string, unknown> {
  const [key = "", ...rest] = path.split(".");
  if (valueAt(data, path) === value) return data;
  return { ...data, [key]: rest.length === 0 ? value : withValue(Object(data[key]), rest.join("."), value) };
}
