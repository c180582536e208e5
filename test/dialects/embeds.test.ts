import { expect, test } from "vitest";
import { embedOf } from "../../src/dialects/embeds.js";

test.each([
  ["youtu.be/abcdefghijk?t=30", "?start=30"],
  ["www.youtube.com/watch?v=abcdefghijk&t=1h2m3s&si=x", "?start=3723"],
  ["www.youtube.com/watch?v=abcdefghijk#t=2m", "?start=120"],
  ["www.youtube.com/embed/abcdefghijk?start=30&end=45", "?start=30&end=45"],
  ["youtu.be/abcdefghijk?t=soon", ""],
  ["youtu.be/abcdefghijk", ""],
])("the player of %s plays the same stretch", (address, query) => {
  const source = `https://${address}`;
  expect(embedOf(source)).toEqual({
    service: "youtube",
    source,
    embed: `https://www.youtube.com/embed/abcdefghijk${query}`,
  });
});
