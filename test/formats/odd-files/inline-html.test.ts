import { expect, test } from "vitest";
import { command } from "../../support/command.js";
import { opened, reopened, swap } from "./kit.js";

const paragraph = (text: string) => opened("editorjs", { blocks: [{ id: "a", type: "paragraph", data: { text } }] });

test.each(["&#x1F331; peas", "<!-- c --><div>peas</div>", "peas </>a>"])(
  "a new word in %s changes no other byte",
  async (html) => {
    const doc = paragraph(html);
    await doc.run(swap("peas", "kale"));
    expect(JSON.parse(doc.text()).blocks[0].data.text).toBe(html.replace("peas", "kale"));
  },
);

test.each(["a<textarea>bc</textarea>", "a<div>b<s", "a<div>b</b>c</div>"])(
  "%s in bold reads as planned",
  async (html) => {
    const doc = paragraph(html);
    const { planned } = await doc.run(
      command("text.format", { id: "a", range: { start: 0, end: 2 }, set: { bold: true } }),
    );
    expect(reopened(doc)).toEqual(planned);
  },
);

test.each([
  ["a", "", "<s"],
  ["a", "", "<a /"],
  ["a", "", "<!-- c"],
  ["<div>a", "</div>", "<s"],
  ["<div>a<", "</div>", "<?x"],
  ["<div><i>a", "</i></div>", "<span cla"],
  ["<div><i>a", "</i></div>", "</i x"],
  ["<div>a", "</div>", '<a href="b>c'],
  ["<div>a", "</div>", "<![CDATA[<br>b"],
  ['<textarea>a <span b="c"', "</textarea>", ""],
  ["<textarea><b>a </te", "</textarea>", ""],
])("new words follow %j and its end tags %j, and the unfinished %j stays last", async (html, ends, unfinished) => {
  const doc = paragraph(html + unfinished);
  const { planned } = await doc.run(command("text.insert", { id: "a", at: 1, text: "peas" }));
  expect(JSON.parse(doc.text()).blocks[0].data.text).toBe(`${html}${ends}peas${unfinished}`);
  expect(reopened(doc)).toEqual(planned);
});

test("a script keeps its text when the text beside it has to be escaped", async () => {
  const doc = paragraph("a < <script>b<c</script>");
  await doc.run(command("text.insert", { id: "a", at: 3, text: "i" }));
  expect(JSON.parse(doc.text()).blocks[0].data.text).toBe("a &lt;i <script>b<c</script>");
});
