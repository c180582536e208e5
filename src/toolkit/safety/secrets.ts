export const MASK = "[redacted]";
// Shorter values are not masked, since they would also match ordinary words.
const MIN_LENGTH = 6;
const MAX_VALUES = 1000;
// Whole names only: `next_page_token` and `password_hint` are data that a caller needs.
const CREDENTIAL =
  /^(x?(api|access|secret|private)key|(proxy)?authorization|(set)?cookie|pass(word|wd|phrase)|(client|api|webhook|signing)?secret|(access|refresh|id|auth|api|bearer|session)?token)$/;
// Matches a URL's password up to the last `@` of the authority, as a URL parser does, or a `password` parameter.
const URL_PASSWORD = /(:\/\/[^\s:/]*:)[^\s/?#"]+(?=@)|([?&]password=)[^\s&#"']+/g;

function isCredential(name: string): boolean {
  return CREDENTIAL.test(name.toLowerCase().replace(/[-_]/g, ""));
}

/** The credentials that an app has named, and their masking. */
export class Secrets {
  readonly #values = new Set<string>();
  #pattern: RegExp | undefined;

  /** Masks these from now on, such as a token that a call has just been given. */
  add(...values: (string | null | undefined)[]): void {
    for (const value of values) {
      if (typeof value !== "string") continue;
      // Strip an `Authorization` scheme, since the credential may also appear without it.
      const bare = value.replace(/^(Bearer|Basic|Token) /i, "");
      const forms = [bare, encodeURIComponent(bare.toWellFormed()), JSON.stringify(bare).slice(1, -1)];
      for (const form of bare.length < MIN_LENGTH || this.#values.has(bare) ? [] : forms) {
        this.#values.add(form);
        this.#pattern = undefined;
      }
    }
    // Bound the set as tokens rotate. Keep the oldest values, which are the app's own, and the newest.
    for (const old of [...this.#values].slice(MAX_VALUES / 2, -MAX_VALUES / 2)) this.#values.delete(old);
  }

  text(text: string): string {
    if (this.#values.size === 0) return text;
    const quote = (value: string): string => value.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    this.#pattern ??= new RegExp(
      [...this.#values]
        .sort((a, b) => b.length - a.length)
        .map(quote)
        .join("|"),
      "g",
    );
    return text.replace(this.#pattern, MASK);
  }

  /**
   * A copy with the named credentials masked wherever they stand, and every field that is named like one.
   * With `keepTypes`, such a field is masked only when it is a string, so that it still fits its schema.
   */
  mask<T>(value: T, keepTypes = false): T {
    const json = JSON.stringify(value, (key, inner: unknown) => {
      const named = isCredential(key);
      if (typeof inner === "string") return named && inner ? MASK : this.text(inner);
      if (inner === null || inner === undefined || typeof inner === "boolean") return inner;
      if (named && !keepTypes) return MASK;
      if (typeof inner !== "object" || Array.isArray(inner)) return printable(key, inner);
      return Object.fromEntries(Object.entries(inner).map(([name, item]) => [this.text(name), item]));
    });
    return json === undefined ? value : JSON.parse(json);
  }
}

/**
 * Masks text that may quote a caller's input: an error, a summary, a preview or a log line. Besides the app's
 * credentials, it masks the values of arguments named like one, and the password of any URL. Make one per call, so that
 * one caller's arguments never affect what another is shown.
 */
export class TypedSecrets extends Secrets {
  readonly #app: Secrets;
  #unread: unknown[];

  constructor(app: Secrets = new Secrets(), input?: unknown) {
    super();
    [this.#app, this.#unread] = [app, [input]];
  }

  override text(text: string): string {
    while (this.#unread.length > 0) {
      for (const [name, value] of Object.entries(this.#unread.pop() ?? {})) {
        if (typeof value === "object") this.#unread.push(value);
        else if (isCredential(name)) this.add(String(value));
      }
    }
    return super.text(this.#app.text(text)).replace(URL_PASSWORD, `$1$2${MASK}`);
  }
}

/**
 * `masked` with the unchanged parts and the prototypes of `original`, so that dates and class instances survive
 * masking.
 */
export function maskedInPlace(original: unknown, masked: unknown): unknown {
  if (JSON.stringify(original, printable) === JSON.stringify(masked)) return original;
  if (typeof original !== "object" || typeof masked !== "object" || !original || !masked) return masked;
  const inner = (key: string | number, value: unknown): unknown => maskedInPlace(Object(original)[key], value);
  if (Array.isArray(masked)) return masked.map((item, index) => inner(index, item));
  const copy = Object.fromEntries(Object.entries(masked).map(([key, value]) => [key, inner(key, value)]));
  return Object.setPrototypeOf(copy, Object.getPrototypeOf(original));
}

function printable(_key: string, value: unknown): unknown {
  return typeof value === "bigint" ? String(value) : value;
}
