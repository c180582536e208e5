/** An incremental 53-bit hash for telling revisions apart. It is not cryptographic. */
export class Hash {
  #low = 0x9e3779b9;
  #high = 0x85ebca6b;

  text(text: string): this {
    let [low, high] = [this.#low, this.#high];
    for (let at = 0; at < text.length; at++) {
      const unit = text.charCodeAt(at);
      low = Math.imul(low ^ unit, 0x01000193) ^ (high >>> 15);
      high = Math.imul(high + unit, 0x2c1b3c6d) ^ (low >>> 13);
    }
    [this.#low, this.#high] = [low, high];
    return this;
  }

  get value(): number {
    this.text("\0\0");
    return (this.#high >>> 11) * 2 ** 32 + (this.#low >>> 0);
  }
}
