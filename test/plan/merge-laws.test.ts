import { describe, expect, test } from "vitest";
import { JSON_DIALECTS } from "../../src/document/model.js";
import { beside, MODES } from "../support/beside.js";
import { command, type Loose } from "../support/folder.js";

const CONFLICT = "CONFLICT";
const blocks = (given: Loose) => (typeof given === "string" ? { a: given } : given);
const entries = (given: Loose) => Object.entries(blocks(given));
const replace = (find: string, text: string, id = "a") => command("text.replace", { id, range: { find }, with: text });
const append = (after: string, text: string, id = "a") => command("text.insert", { id, at: { after }, text });
const add = (id: string, text: string, after?: string) =>
  command("block.insert", { id, type: "paragraph", data: { text }, position: after && { after } });
const move = (id: string, after: string) => command("block.move", { id, position: { after } });
const code = (text: string) => ({ a: { type: "code", data: { code: text } } });
const list = (...items: Loose[]) => ({ l: { type: "list", data: { style: "unordered", items } } });
const item = (content: string, ...items: Loose[]) => ({ content, items });
const table = (...rows: string[]) => ({ t: { type: "table", data: { content: rows.map((row) => row.split(",")) } } });
const todo = (...items: string[]) => ({
  l: {
    type: "checklist",
    data: { items: items.map((one) => ({ text: one.replace("x ", ""), checked: one.startsWith("x ") })) },
  },
});
const tick = (at: number) => command("list.setChecked", { id: "l", at, checked: true });

/** The linked phrases of a document of paragraphs. */
const linkedIn = async (doc: Awaited<ReturnType<typeof beside>>) =>
  (await doc.saved()).flatMap(([, saved]: Loose) =>
    typeof saved === "string"
      ? [...saved.matchAll(/<a [^>]*>(.*?)<\/a>/g)].map(([, text]) => text.trim())
      : saved.data.text.flatMap(({ text, marks }: Loose) => (marks ? [text.trim()] : [])),
  );

/** A name, the document, the agent's commands, what the person makes of it, the result, and the parts named as skipped. */
type Case = [string, Loose, object | object[], Loose, Loose, string[]?];

const monday = replace("Monday", "Thursday");
const letter = "Dear team. We meet on Monday.";

const guest = (name: string, day = "Friday") => `${name} will bring the cake on ${day}.`;
const guests = (...names: string[]) => names.map((name) => guest(name)).join(" ");
const sunday = replace(guest("Bob"), guest("Bob", "Sunday"));
const halves = { a: "The pump is old.", n: "The valve is new." };
const pump = `${halves.a} ${halves.n}`;
const split = [replace(` ${halves.n}`, ""), add("n", halves.n, "a")];
const join = [append("old.", ` ${halves.n}`), command("block.delete", { id: "n" })];

const UNDO: Case[] = [
  ["a word typed inside the new phrase", "send it", replace("it", "the report"), "send the full report", CONFLICT],
  ["the word replaced whole", "on Monday", monday, "on noon", "on noon", ["Thursday"]],
  ["the word deleted", "on Monday at six", monday, "on at six", "on at six", ["Thursday"]],
  ["the word respelt", "on Monday", monday, "on Thursdays", CONFLICT],
  ["both neighbours replaced", "on Monday then", monday, "by Thursday now", "by Monday now"],
  ["the word put back", "red fox", replace("red", "pink"), "red fox", "red fox"],
  ["the word put back, with more", "red fox", replace("red", "pink"), "big red fox!", "big red fox!"],
  ["some deleted words put back", "a big red fox", replace(" big red", ""), "a red fox", "a big red fox"],
  [
    "one part replaced, one standing",
    "red fox on Monday",
    [replace("red", "pink"), monday],
    "blue fox on Thursday",
    "blue fox on Monday",
    ["pink"],
  ],
  ["a comma after the added word", "yes sir", append("yes", " dear"), "yes dear, sir", "yes, sir"],
  ["the words after the added one deleted", "yes sir", append("yes", " dear"), "yes dear", "yes"],
  ["an emoji typed before the added sign", "band eat", append("band", "!"), "band 🌿! eat", "band 🌿 eat"],
  ["a word typed where all was cleared", "sand", replace("sand", ""), "今日", "sand 今日"],
  ["the new word replaced, and the new sign left", "we go on", replace("go", "eat?"), "we all sing? on", CONFLICT],
  ["the old word put back, and the new sign left", "we go on", replace("go", "eat?"), "we go? on", CONFLICT],
  ["only the added sign left", "red", append("red", ". Moon"), "red.", "red", ["Moon"]],
  [
    "the new word split off, and the words before it moved into another new block",
    "bake bread on Monday",
    monday,
    { a: "", n: "on Thursday", m: "we will bake bread at home" },
    { a: "", n: "on Monday", m: "we will bake bread at home" },
  ],
  [
    "the new words split off, and the word before them replaced",
    "read the news",
    replace("the news", "some books"),
    { a: "buy", b: "some books" },
    { a: "buy", b: "the news" },
  ],
  [
    "one neighbour of the added block deleted, and the other moved",
    { a: "one", b: "two", c: "three", d: "four", e: "five" },
    add("n", "new", "b"),
    { a: "one", n: "new", d: "four", b: "two", e: "five" },
    { a: "one", d: "four", b: "two", e: "five" },
  ],
  [
    "both neighbours of the added block moved, each to another place",
    { a: "one", b: "two", c: "three", d: "four" },
    add("n", "new", "a"),
    { t: "top", n: "new", c: "three", a: "one", d: "four", b: "two" },
    { t: "top", c: "three", a: "one", d: "four", b: "two" },
  ],
  [
    "the added block moved up, and another moved into its place",
    { a: "one", b: "two", c: "three", d: "four", e: "five" },
    add("n", "new", "b"),
    { t: "top", n: "new", a: "one", b: "two", e: "five", c: "three", d: "four" },
    CONFLICT,
  ],
  [
    "a line added that ends in the old word",
    code("debug: true"),
    replace("true", "false"),
    code("debug: false\ncache: true"),
    code("debug: true\ncache: true"),
  ],
  [
    "a line added that ends in the deleted word",
    code("debug: true"),
    replace(" true", ""),
    code("debug:\ncache: true"),
    code("debug: true\ncache: true"),
  ],
  [
    "the old word typed further on",
    "Status: open",
    replace("open", "closed"),
    "Status: closed, was open",
    "Status: open, was open",
  ],
  [
    "a like section added",
    code("prod:\n  debug: true"),
    replace("true", "false"),
    code("prod:\n  debug: false\ndev:\n  debug: true"),
    code("prod:\n  debug: true\ndev:\n  debug: true"),
  ],
  [
    "like sentences swapped",
    guests("Ann", "Bob"),
    sunday,
    `${guest("Bob", "Sunday")} ${guest("Ann")}`,
    guests("Bob", "Ann"),
  ],
  [
    "a split of the block before the deleted one",
    { a: "We met. We ate lunch.", z: "Then we left." },
    command("block.delete", { id: "z" }),
    { a: "We met.", b: "We ate lunch." },
    { a: "We met.", b: "We ate lunch.", z: "Then we left." },
  ],
  [
    "a word typed in what it split off",
    pump,
    split,
    { a: "The pump is old.", n: "The big valve is new." },
    "The pump is old. The big valve is new.",
  ],
  [
    "a word replaced in what it joined on",
    halves,
    join,
    "The pump is old. The valve is broken.",
    { a: "The pump is old.", n: "The valve is broken." },
  ],
  ["the added sentence rewritten", "Hi.", append(".", " Water the beans."), "Hi. Feed the cat.", CONFLICT],
  [
    "the first of two like sentences deleted",
    "a cat. the dog.",
    replace("a cat", "the cat"),
    "the dog.",
    "the dog.",
    ["the"],
  ],
  ["another digit group changed", "1,000 seeds", replace("1,000", "2,000"), "2,500 seeds", CONFLICT],
  ["a neighbouring Chinese word", "我们星期一开会", replace("星期一", "星期四"), "他们星期四开会", "他们星期一开会"],
  ["the other half of a Japanese name", "東京 へ", replace("東京", "北京"), "北海道 へ", "北海道 へ", ["北京"]],
  [
    "another member of a family emoji",
    "hi 👨‍👩‍👧 all",
    replace("👨‍👩‍👧", "👨‍👩‍👦"),
    "hi 👩‍👩‍👦 all",
    "hi 👩‍👩‍👦 all",
    ["👨‍👩‍👦"],
  ],
  [
    "a split before the sentence",
    letter,
    monday,
    { a: "Dear team.", b: "We meet on Thursday." },
    { a: "Dear team.", b: "We meet on Monday." },
  ],
  [
    "a split before the word",
    letter,
    monday,
    { a: "Dear team. We meet on", b: "Thursday." },
    { a: "Dear team. We meet on", b: "Monday." },
  ],
  [
    "a split before the added words",
    "Hello",
    append("Hello", " dear team"),
    { a: "Hello", b: "dear team today" },
    { a: "Hello", b: "today" },
  ],
  [
    "a split, and deleted words to put back",
    letter,
    replace(" on Monday", ""),
    { a: "Dear team.", b: "We meet." },
    { a: "Dear team.", b: "We meet on Monday." },
  ],
  [
    "a join",
    { z: "Dear team.", a: "We meet on Monday." },
    monday,
    { z: "Dear team.We meet on Thursday." },
    { z: "Dear team.We meet on Monday." },
  ],
  ["a join that fuses the word", { z: "on", a: "Monday" }, monday, { z: "onThursday" }, CONFLICT],
  ["the added block joined", "Hello", add("n", "dear team"), "Hello dear team", "Hello"],
  [
    "the sentence moved",
    { a: letter, z: "Bye." },
    monday,
    { a: "Dear team.", z: "Bye. We meet on Thursday." },
    { a: "Dear team.", z: "Bye. We meet on Monday." },
  ],
  [
    "the sentences swapped",
    "We meet on Monday. Bring all your tools.",
    monday,
    "Bring all your tools. We meet on Thursday.",
    "Bring all your tools. We meet on Monday.",
  ],
  [
    "the block cut and pasted",
    { a: letter, z: "Bye." },
    monday,
    { z: "Bye.", n: "Dear team. We meet on Thursday." },
    { z: "Bye.", n: letter },
  ],
  [
    "the sentence deleted, and its twin there all along",
    { a: letter, z: "We meet on Thursday." },
    monday,
    { a: "Dear team.", z: "We meet on Thursday. Bye." },
    { a: "Dear team.", z: "We meet on Thursday. Bye." },
    ["Thursday"],
  ],
  ["the word replaced, and used anew elsewhere", "on Monday", monday, { a: "on noon", b: "Thursday is bad" }, CONFLICT],
  ["the block deleted", { a: letter, z: "Bye." }, monday, { z: "Bye." }, { z: "Bye." }, ["Thursday"]],
  [
    "the deleted block put back",
    { a: "One", z: "Two" },
    command("block.delete", { id: "z" }),
    { a: "One!", z: "Two" },
    { a: "One!", z: "Two" },
  ],
  [
    "the deleted block typed again",
    { a: "One", z: "Two" },
    command("block.delete", { id: "z" }),
    { a: "One", n: "Two" },
    { a: "One", n: "Two" },
  ],
  [
    "the deleted first word typed again, and the rest split off",
    "Today we bake bread",
    replace("Today ", ""),
    { a: "Today", b: "we bake bread" },
    { a: "Today", b: "we bake bread" },
  ],
  [
    "both neighbours of the deleted block deleted",
    { a: "one", b: "two", c: "three", d: "four", e: "five", f: "six" },
    command("block.delete", { id: "c" }),
    { a: "one", e: "five", f: "six" },
    CONFLICT,
  ],
  [
    "both neighbours of the deleted second block deleted",
    { a: "one", b: "two", c: "three", d: "four" },
    command("block.delete", { id: "b" }),
    { d: "four" },
    { b: "two", d: "four" },
  ],
  ["the added word swapped with its neighbour", "a red fox", append("fox", " cub"), "a red cub fox", "a red fox"],
  [
    "the added sign joined on with its one word",
    { z: "We meet", a: "Monday" },
    append("Monday", "?"),
    { z: "We meet next Monday?" },
    CONFLICT,
  ],
  [
    "a block added between two that moved together",
    { a: "one", b: "two", c: "three", d: "four" },
    [move("b", "d"), move("c", "b")],
    { a: "one", d: "four", b: "two", n: "new", c: "three" },
    { a: "one", b: "two", n: "new", c: "three", d: "four" },
  ],
  [
    "a move of the block that it only moved and moved back",
    { a: "one", b: "two", c: "three" },
    [move("a", "b"), add("n", "new", "c"), move("b", "a")],
    { b: "two", c: "three", n: "new", a: "one" },
    { b: "two", c: "three", a: "one" },
  ],
  [
    "the replaced first word typed back, and the rest split off",
    "Today we bake bread",
    replace("Today", "Soon"),
    { a: "Today", b: "we bake bread" },
    { a: "Today", b: "we bake bread" },
  ],
];

const ACCEPT: Case[] = [
  [
    "a block that it edits joined to one that it joins away",
    { a: "We dig here.", b: "Come at noon.", c: "Bring a red spade." },
    [append("here.", " Come at noon."), command("block.delete", { id: "b" }), replace("red", "blue", "c")],
    { a: "We dig here.", b: "Come at noon. Bring a red spade." },
    CONFLICT,
  ],
  ["a word typed inside the phrase", "send the report", replace("the report", "it"), "send the full report", CONFLICT],
  [
    "a word typed inside what it deletes",
    "send the report now",
    replace(" the report", ""),
    "send the full report now",
    CONFLICT,
  ],
  ["one of two parts overtaken", "red fox on Monday", [replace("red", "pink"), monday], "blue fox on Monday", CONFLICT],
  [
    "one of two parts made already",
    "red fox on Monday",
    [replace("red", "pink"), monday],
    "pink fox on Monday",
    "pink fox on Thursday",
  ],
  [
    "like sentences swapped",
    guests("Ann", "Bob"),
    sunday,
    guests("Bob", "Ann"),
    `${guest("Bob", "Sunday")} ${guest("Ann")}`,
  ],
  [
    "a like sentence deleted and another added",
    guests("Ann", "Bob"),
    sunday,
    guests("Bob", "Cy"),
    `${guest("Bob", "Sunday")} ${guest("Cy")}`,
  ],
  [
    "like sections swapped",
    code("dev:\n  debug: true\nprod:\n  debug: true"),
    replace("prod:\n  debug: true", "prod:\n  debug: false"),
    code("prod:\n  debug: true\ndev:\n  debug: true"),
    code("prod:\n  debug: false\ndev:\n  debug: true"),
  ],
  [
    "an addition to the line before the new one",
    code("make build\nmake test"),
    append("build", "\nmake lint"),
    code("make build -j4\nmake test"),
    code("make build -j4\nmake lint\nmake test"),
  ],
  [
    "an addition to the line after the new one",
    code("make test"),
    replace("make test", "npm ci\nmake test"),
    code("sudo make test"),
    code("npm ci\nsudo make test"),
  ],
  [
    "a line added before the one that it adds to",
    code("cd src\nmake test"),
    replace("make", "sudo make"),
    code("cd src\nnpm ci\nmake test"),
    code("cd src\nnpm ci\nsudo make test"),
  ],
  [
    "a split of the block before the new one",
    { a: "Stop it. Open the case.", z: "Close it." },
    add("n", "Change the fuse.", "a"),
    { a: "Stop it.", b: "Open the case.", z: "Close it." },
    { a: "Stop it.", b: "Open the case.", n: "Change the fuse.", z: "Close it." },
  ],
  [
    "a sentence added to what it splits off",
    pump,
    split,
    `${pump} It was fitted in May.`,
    { ...halves, n: "The valve is new. It was fitted in May." },
  ],
  [
    "a word typed in what it splits off",
    pump,
    split,
    "The pump is old. The big valve is new.",
    { ...halves, n: "The big valve is new." },
  ],
  [
    "a sentence added to what it joins to",
    halves,
    join,
    { ...halves, a: "The pump is old. It leaks." },
    "The pump is old. It leaks. The valve is new.",
  ],
  [
    "the next block joined to what it splits off",
    { a: pump, z: "Bye now." },
    split,
    `${pump} Bye now.`,
    { ...halves, n: "The valve is new. Bye now." },
  ],
  [
    "a word replaced in the sentences that it swaps",
    pump,
    replace(pump, "The valve is new. The pump is old."),
    "The pump is worn. The valve is new.",
    "The valve is new. The pump is worn.",
  ],
  ["the neighbour replaced", "red fox", replace("red", "pink"), "red dog", "pink dog"],
  ["words added at the same place", "Sow peas", append("peas", " today"), "Sow peas.", "Sow peas today."],
  [
    "a split",
    letter,
    monday,
    { a: "Dear team.", b: "We meet on Monday." },
    { a: "Dear team.", b: "We meet on Thursday." },
  ],
  [
    "a split before the end that it adds to",
    "Hi. We meet",
    append("meet", " today"),
    { a: "Hi.", b: "We meet" },
    { a: "Hi.", b: "We meet today" },
  ],
  [
    "the block that it deletes joined",
    { a: "Hello", z: "dear team" },
    command("block.delete", { id: "z" }),
    "Hello dear team",
    "Hello",
  ],
  ["a Japanese word left before the sign", "Go home.", append("home", " now"), "Go 東京.", "Go 東京 now."],
  [
    "the block that it moves to the top moved a little",
    { a: "one", b: "two", c: "three", d: "four", e: "five" },
    [command("block.move", { id: "e", position: { before: "a" } }), add("n", "new", "e")],
    { a: "one", b: "two", e: "five", c: "three", d: "four" },
    CONFLICT,
  ],
  [
    "the new words typed, and the old ones moved before their sign",
    "We dig. Bring tools",
    append("dig.", " Come early"),
    "We dig Bring tools. Come early",
    "We dig Bring tools. Come early",
  ],
  [
    "the block's words parted between its neighbours",
    { y: "First", a: "one two red old fox six ten", z: "Last" },
    replace("old fox", "cub"),
    { y: "First one two and so on ten", z: "red old fox Last" },
    { y: "First one two and so on ten", z: "red cub Last" },
  ],
  [
    "the block that it moves moved further, and its neighbour deleted",
    { a: "one", b: "two", c: "three", d: "four", e: "five" },
    command("block.move", { id: "b", position: { after: "d" } }),
    { a: "one", d: "four", e: "five", b: "two" },
    CONFLICT,
  ],
  [
    "the end that it adds to moved into another block, less its last word",
    { a: "Plan: dig the long bed today", z: "First then rest" },
    append("today", " again"),
    { a: "Plan:", z: "First dig the long bed then rest" },
    { a: "Plan:", z: "First dig the long bed again then rest" },
  ],
  [
    "the start that it adds to moved into another block, less its first word",
    { a: "so dig the long bed", z: "First then rest" },
    replace("so", "and so"),
    { a: "", z: "First dig the long bed then rest" },
    { a: "", z: "First and dig the long bed then rest" },
  ],
  [
    "the new words typed, and split among them",
    "We sow today",
    append("sow", " red beans"),
    { a: "We sow red", b: "beans today" },
    CONFLICT,
  ],
  [
    "the end that it adds to split twice, and its last word replaced",
    "Plan we dig the bed today",
    append("today", " again"),
    { a: "Plan", b: "we dig the", c: "bed later" },
    CONFLICT,
  ],
  [
    "the words that it edits moved into the block that it splits",
    { z: "red old fox", a: "We dig now. They rest here." },
    [replace("old", "young", "z"), replace(" They rest here.", ""), add("n", "They rest here.", "a")],
    { z: "", a: "We dig red old fox now. They rest here." },
    CONFLICT,
  ],
];

const column = command("table.insertColumns", { id: "t", at: 1, cells: [["1"], ["2"], ["3"]] });
const leeks = command("table.insertRows", { id: "t", at: 2, cells: [["leeks", "3"]] });
const cell = (field: string, text: string) =>
  command("text.replace", { id: "t", field: `content.${field}`, with: text });

const parted = (first: Loose, second: Loose) => ({ ...first, p: "Hardware:", m: second.l });
const shopping = ["Milk", "Eggs", "Nails", "Glue"];
const tape = command("list.insertItems", { id: "l", at: 4, items: ["Tape"] });
const food = list("Milk", "Eggs");

const UNDO_IN_EDITORJS: Case[] = [
  [
    "an item like a deleted child added under another parent",
    list(item("Monday", item("Gym"), item("Shop")), item("Tuesday")),
    command("list.deleteItems", { id: "l", at: 0 }),
    list(item("Tuesday", item("Gym"))),
    list(item("Monday", item("Gym"), item("Shop")), item("Tuesday", item("Gym"))),
  ],
  [
    "a row like the deleted one added in another place, where rows repeat",
    table("run,5", "rest,0", "swim,2", "rest,0", "walk,8"),
    command("table.deleteRows", { id: "t", at: 1 }),
    table("run,5", "swim,2", "rest,0", "walk,8", "rest,0"),
    table("run,5", "rest,0", "swim,2", "rest,0", "walk,8", "rest,0"),
  ],
  [
    "a word typed in one of the like items that it made of a paragraph",
    "We need milk. We need eggs.",
    [
      command("block.insert", { id: "l", ...list("We need milk.", "We need eggs.").l }),
      command("block.delete", { id: "a" }),
    ],
    list("We need milk.", "We need six eggs."),
    "We need milk. We need six eggs.",
  ],
  [
    "the list split before the new item",
    list(...shopping),
    tape,
    parted(food, list("Nails", "Glue", "Tape")),
    parted(food, list("Nails", "Glue")),
  ],
  [
    "the list split before the deleted item",
    list("Milk", "Eggs", "Nails", "Tape", "Glue"),
    command("list.deleteItems", { id: "l", at: 3 }),
    parted(food, list("Nails", "Glue")),
    parted(food, list("Nails", "Tape", "Glue")),
  ],
  [
    "the list split before the ticked item",
    todo(...shopping),
    tick(3),
    parted(todo("Milk", "Eggs"), todo("Nails", "x Glue")),
    parted(todo("Milk", "Eggs"), todo("Nails", "Glue")),
  ],
  [
    "the ticked item moved to another list",
    parted(todo("Milk", "Glue"), todo("Nails")),
    tick(1),
    parted(todo("Milk"), todo("Nails", "x Glue")),
    CONFLICT,
  ],
  ["a row moved", table("a", "b", "c"), column, table("c,3", "a,1", "b,2"), table("c", "a", "b")],
  [
    "a row added, with a value in the column",
    table("a", "b", "c"),
    column,
    table("a,1", "b,2", "c,3", "d,4"),
    CONFLICT,
  ],
  ["a row added, with none", table("a", "b", "c"), column, table("a,1", "b,2", "c,3", "d,"), table("a", "b", "c", "d")],
  [
    "a column added",
    table("Name,Price", "peas,1", "kale,2"),
    command("table.deleteRows", { id: "t", at: 1 }),
    table("Bed,Name,Price", "north,kale,2"),
    table("Bed,Name,Price", ",peas,1", "north,kale,2"),
  ],
  [
    "a column deleted",
    table("Name,Price", "peas,1", "kale,2"),
    command("table.deleteRows", { id: "t", at: 1 }),
    table("Name", "kale"),
    table("Name", "peas", "kale"),
    ["1"],
  ],
  [
    "rows and columns moved",
    table("Name,Sown", "peas,No", "kale,Yes"),
    cell("1.1", "Yes"),
    table("Sown,Name", "Yes,kale", "Yes,peas"),
    table("Sown,Name", "Yes,kale", "No,peas"),
  ],
  [
    "the value moved on, and given to another row",
    table("Name,Sown", "peas,No", "kale,No", "oca,Yes"),
    cell("1.1", "Yes"),
    table("Name,Sown", "peas,Soon", "kale,Yes", "oca,Yes"),
    table("Name,Sown", "peas,Soon", "kale,Yes", "oca,Yes"),
    ["Yes"],
  ],
  [
    "the ticked item moved and edited",
    todo("call Ann", "dig"),
    tick(0),
    todo("dig", "x call Ann today"),
    todo("dig", "call Ann today"),
  ],
  [
    "the item rewritten again",
    list("Dig", "Rake"),
    replace("Rake", "Hoe", "l"),
    list("Dig", "Sow"),
    list("Dig", "Sow"),
    ["Hoe"],
  ],
  [
    "the item split",
    list(letter),
    replace("Monday", "Thursday", "l"),
    list("Dear all of the team.", "We meet on Thursday."),
    list("Dear all of the team.", "We meet on Monday."),
  ],
  [
    "the item indented",
    list(item("Dig"), item("Rake beds")),
    replace("beds", "paths", "l"),
    list(item("Dig", item("Rake paths"))),
    list(item("Dig", item("Rake beds"))),
  ],
  [
    "the item made a paragraph",
    list("Dig", "Rake beds"),
    replace("beds", "paths", "l"),
    { ...list("Dig"), n: "Rake paths" },
    { ...list("Dig"), n: "Rake beds" },
  ],
  [
    "the list stored in a newer shape",
    list("Dig", "Rake", "Sow"),
    command("list.deleteItems", { id: "l", at: 1 }),
    list(item("Dig"), item("Sow")),
    list(item("Dig"), item("Rake"), item("Sow")),
  ],
  [
    "an item put under the added one",
    list(item("Dig")),
    command("list.insertItems", { id: "l", items: ["Rake"] }),
    list(item("Dig"), item("Rake", item("Sow"))),
    CONFLICT,
  ],
  [
    "the table put back, with a text moved between its rows",
    table("ink,,ball", ",,here we go", "owl,ant,big"),
    [cell("0.1", "here we go"), cell("1.0", "day one"), cell("1.1", "moon"), cell("1.2", "")],
    table("ink,,ball", ",,here we go", "owl,ant,big"),
    table("ink,,ball", ",,here we go", "owl,ant,big"),
    ["day one", "moon"],
  ],
];

const days = (first: string, second: string, gym: string[]) =>
  list(item(first, item(gym[0] as string), item("Shop")), item(second, item(gym[1] as string), item("Shop")));

const ACCEPT_IN_EDITORJS: Case[] = [
  [
    "an item like the new one added under another parent",
    list(item("Monday", item("Shop")), item("Tuesday")),
    command("list.insertItems", { id: "l", at: [0, 1], items: ["Gym"] }),
    list(item("Monday", item("Shop")), item("Tuesday", item("Gym"))),
    list(item("Monday", item("Shop"), item("Gym")), item("Tuesday", item("Gym"))),
  ],
  [
    "the list split before the new item",
    list(...shopping),
    tape,
    parted(food, list("Nails", "Glue")),
    parted(food, list("Nails", "Glue", "Tape")),
  ],
  [
    "the item before the new one split",
    list("Stop it. Open the case.", "Close it."),
    command("list.insertItems", { id: "l", at: 1, items: ["Mend it."] }),
    list("Stop it.", "Open the case.", "Close it."),
    list("Stop it.", "Open the case.", "Mend it.", "Close it."),
  ],
  [
    "items with like children swapped",
    days("Monday", "Tuesday", ["Gym", "Gym"]),
    command("text.replace", { id: "l", field: "items.1.items.0.content", with: "Gym at six" }),
    days("Tuesday", "Monday", ["Gym", "Gym"]),
    days("Tuesday", "Monday", ["Gym at six", "Gym"]),
  ],
  [
    "the row replaced by one with the same values",
    table("Ann,no,no", "Bob,no,no"),
    cell("1.1", "yes"),
    table("Ann,no,no", "Cy,no,no"),
    CONFLICT,
  ],
  [
    "the columns swapped",
    table("Name,Price", "peas,1"),
    leeks,
    table("Price,Name", "1,peas"),
    table("Price,Name", "1,peas", "3,leeks"),
  ],
  [
    "a row added whose first cell has the words of the second column",
    table("Ann,red", "Bob,wine"),
    cell("1.1", "beer"),
    table("red wine,rice soup", "Ann,red", "Bob,wine"),
    table("red wine,rice soup", "Ann,red", "Bob,beer"),
  ],
  ["a column deleted", table("Name,Price", "peas,1"), leeks, table("Name", "peas"), CONFLICT],
  ["a row added", table("a", "b", "c"), column, table("a", "z", "b", "c"), table("a,1", "z,", "b,2", "c,3")],
  [
    "a word added to the item that it replaces with another",
    list("Milk", "Nails"),
    [command("list.insertItems", { id: "l", at: 0, items: ["Eggs"] }), command("list.deleteItems", { id: "l", at: 1 })],
    list("Milk powder", "Nails"),
    CONFLICT,
  ],
  ["the item deleted that it rewrites", list("Dig", "Rake"), replace("Rake", "Hoe", "l"), list("Dig"), CONFLICT],
  [
    "the row moved, with its name and another value",
    table("Name,Comes", "Cy,late", "Ann,soon", "Bob,no"),
    cell("3.0", "Bob Lee"),
    table("Name,Comes", "Bob,yes", "Cy,late", "Ann,soon"),
    table("Name,Comes", "Bob Lee,yes", "Cy,late", "Ann,soon"),
  ],
  [
    "the row deleted, and one with its name added elsewhere, where names repeat",
    table("Name,Comes", "Cy,late", "Ann,soon", "Ann,no"),
    cell("3.0", "Ann Lee"),
    table("Name,Comes", "Ann,yes", "Cy,late", "Ann,soon"),
    CONFLICT,
  ],
  [
    "the row and a column deleted, and another row added",
    table("Name,Price", "peas,cheap"),
    command("text.insert", { id: "t", field: "content.1.1", at: 0, text: "very " }),
    table("Price", "dear"),
    CONFLICT,
  ],
  [
    "the only other row deleted",
    table("a,1", "b,2"),
    command("table.deleteRows", { id: "t", at: 0 }),
    table("a,1"),
    CONFLICT,
  ],
  ["the item rewritten", todo("call Ann", "dig"), tick(0), todo("sell the car", "dig"), CONFLICT],
  [
    "the items reordered",
    todo("call Ann", "call Bob"),
    tick(0),
    todo("call Bob", "call Ann"),
    todo("call Bob", "x call Ann"),
  ],
  ["another item ticked", todo("call Ann", "dig"), tick(0), todo("call Ann", "x dig"), todo("x call Ann", "x dig")],
  [
    "the moved item edited",
    list("Dig", "Rake", "Sow"),
    command("list.moveItem", { id: "l", from: 2, to: 0 }),
    list("Dig", "Rake", "Sow peas"),
    list("Sow peas", "Dig", "Rake"),
  ],
  [
    "the item that it moves to the top moved to the second place",
    list(...shopping),
    command("list.moveItem", { id: "l", from: 3, to: 0 }),
    list("Milk", "Glue", "Eggs", "Nails"),
    CONFLICT,
  ],
  [
    "the same item moved and rewritten in the same way",
    list("pink", "moon fox full", "cart"),
    [replace("fox full", "owl", "l"), command("list.moveItem", { id: "l", from: 1, to: 0 })],
    list("moon owl", "pink", "cart"),
    list("moon owl", "pink", "cart"),
  ],
];

// Each dialect takes one mode, and the long form has all nine pairs.
const USUAL_MODE = { blok2: "live", blok1: "served", editorjs: "stored" };
const SETTINGS = JSON_DIALECTS.flatMap((dialect) => MODES.map((mode) => [dialect, mode] as const)).filter(
  ([dialect, mode]) => process.env.COSCRIBE_LONG || mode === USUAL_MODE[dialect],
);

describe.each(SETTINGS)("%s, %s", (dialect, mode) => {
  const cases = (all: Case[], inEditorJs: Case[]) => [...all, ...(dialect === "editorjs" ? inEditorJs : [])];

  test.each(cases(UNDO, UNDO_IN_EDITORJS))(
    "undo after %s",
    async (_, start, commands, typed, expected, skipped = []) => {
      const doc = await beside(dialect, mode, blocks(start));
      await doc.run(...[commands].flat());
      await doc.person(blocks(typed));
      const result = await doc.undo();
      expect([result.error?.code, await doc.saved()]).toEqual(
        expected === CONFLICT ? [CONFLICT, entries(typed)] : [undefined, entries(expected)],
      );
      if (expected === CONFLICT) return;
      expect(result.results[0].skipped?.map(({ text }: Loose) => text) ?? []).toEqual(skipped);
      const unchanged = JSON.stringify(expected) === JSON.stringify(typed);
      expect([result.unchanged ?? false, result.warnings?.map(({ code }: Loose) => code) ?? []]).toEqual([
        unchanged,
        [...skipped.map(() => "PART_SKIPPED"), ...(unchanged ? ["NO_CHANGE"] : [])],
      ]);
    },
  );

  test.each(cases(ACCEPT, ACCEPT_IN_EDITORJS))("accept after %s", async (_, start, commands, typed, expected) => {
    const doc = await beside(dialect, mode, blocks(start));
    const id = await doc.propose(...[commands].flat());
    await doc.person(blocks(typed));
    const { error } = await doc.accept(id);
    expect([error?.code, await doc.saved()]).toEqual(
      expected === CONFLICT ? [CONFLICT, entries(typed)] : [undefined, entries(expected)],
    );
  });

  const linked = (href: string, text = "docs") => ({
    a:
      dialect !== "blok2"
        ? `<a href="${href}" target="_blank" rel="nofollow">${text}</a> are old`
        : {
            type: "paragraph",
            data: {
              text: [{ text, marks: { link: { href, target: "_blank", rel: "nofollow" } } }, { text: " are old" }],
            },
          },
  });

  test("a word typed inside a link changes its address with it", async () => {
    const doc = await beside(dialect, mode, linked("/old", "the docs"));
    const set = { link: { href: "/new" } };
    const id = await doc.propose(command("text.format", { id: "a", range: { find: "the docs" }, set }));
    await doc.person(linked("/old", "the full docs"));
    await doc.accept(id);
    expect(await doc.saved()).toEqual(entries(linked("/new", "the full docs")));
  });

  test("a block joined to the end of a parted phrase stays out of its link", async () => {
    const doc = await beside(dialect, mode, { a: "see the docs that we all wrote here", z: "are old" });
    const set = { link: { href: "/new" } };
    const id = await doc.propose(command("text.format", { id: "a", range: { find: "the docs that" }, set }));
    await doc.person({ a: "that we all wrote here see the docs are old" });
    await doc.accept(id);
    expect(await linkedIn(doc)).toEqual(["that", "the docs"]);
  });

  test("a word typed beside the moved end of a phrase stays out of its link", async () => {
    const doc = await beside(dialect, mode, { a: "see docs that we all wrote", z: "So" });
    await doc.run(command("text.format", { id: "a", range: { find: "docs that" }, set: { link: { href: "/a" } } }));
    await doc.undo();
    await doc.person({ a: "see", z: "So now that we all wrote" });
    await doc.redo();
    expect(await linkedIn(doc)).toEqual(["that"]);
  });

  test("a word replaced inside a link loses the link with the others", async () => {
    const doc = await beside(dialect, mode, { a: "the docs are old" });
    await doc.run(command("text.format", { id: "a", range: { find: "the docs" }, set: { link: { href: "/new" } } }));
    await doc.person(linked("/new", "the manual"));
    await doc.undo();
    expect(await doc.saved()).toEqual([["a", "the manual are old"]]);
  });

  test("a word proposed inside what has become a link is part of it", async () => {
    const doc = await beside(dialect, mode, { a: "the docs are old" });
    const id = await doc.propose(append("the", " full"));
    await doc.person(linked("/new", "the docs"));
    await doc.accept(id);
    expect(await doc.saved()).toEqual(entries(linked("/new", "the full docs")));
  });

  test("a proposal whose link has been given another address is not applied by half", async () => {
    const doc = await beside(dialect, mode, linked("/old"));
    const relink = command("text.format", { id: "a", range: { find: "docs" }, set: { link: { href: "/new" } } });
    const id = await doc.propose(relink, replace("old", "new"));
    await doc.person(linked("/mine"));
    expect([(await doc.accept(id)).error?.code, await doc.saved()]).toEqual([CONFLICT, entries(linked("/mine"))]);
  });

  test("a proposed undo or redo is one once it is accepted", async () => {
    const doc = await beside(dialect, mode, { a: "one" });
    await doc.run(append("one", " two"));
    const { batchId } = await doc.run(append("two", " three"));
    const says = async (text: string) => expect(await doc.saved()).toEqual([["a", text]]);
    const twice = [await doc.propose(command("history.undo")), await doc.propose(command("history.undo"))];
    await doc.accept(twice[0] as string).then(() => says("one two"));
    expect((await doc.accept(twice[1] as string)).unchanged).toBe(true);
    expect((await doc.undo(batchId)).error.code).toBe("NOTHING_TO_UNDO");
    await doc.undo().then(() => says("one"));
    await doc.accept(await doc.propose(command("history.redo"))).then(() => says("one two"));
    await doc.redo().then(() => says("one two three"));
    expect((await doc.redo()).error.code).toBe("NOTHING_TO_REDO");
  });
});

/** A Blok table with a letter for each row and column. `blocksIn` gives a cell's blocks, which say their own ids. */
function grid(rows: string, columns: string, blocksIn = (name: string) => [name]) {
  const content = [...rows].map((rowId) => [...columns].map((id) => ({ blocks: blocksIn(rowId + id), id, rowId })));
  const ids = content.flat().flatMap((one) => one.blocks);
  const cells = ids.map((id) => [id, { type: "paragraph", data: { text: [{ text: id }] }, parent: "t" }]);
  return { t: { type: "table", data: { content }, content: ids }, ...Object.fromEntries(cells) };
}

test("an undo does not bring a row back to a Blok table that has one of its blocks in another cell", async () => {
  const doc = await beside("blok2", "stored", grid("ab", "xy"));
  await doc.run(command("table.deleteRows", { id: "t", at: 1 }));
  await doc.person(grid("a", "xy", (name) => (name === "ay" ? [name, "by"] : [name])));
  const typed = await doc.saved();
  expect([(await doc.undo()).error?.code, await doc.saved()]).toEqual([CONFLICT, typed]);
});

test("a row of a Blok table moves after the other column was deleted", async () => {
  const doc = await beside("blok2", "stored", grid("abcd", "xy"));
  const id = await doc.propose(command("table.moveRow", { id: "t", from: 3, to: 1 }));
  await doc.person(grid("abcd", "x"));
  expect((await doc.accept(id)).error).toBeUndefined();
  expect(await doc.saved()).toEqual([
    ["t", { type: "table", data: grid("adbc", "x").t.data }],
    ...["ax", "dx", "bx", "cx"].map((one) => [one, one]),
  ]);
});

test("an undo does not name a link that only an editor's saving had changed", async () => {
  const doc = await beside("editorjs", "stored", { a: 'see <a href="/a" rel="nofollow">the docs</a>', z: "one" });
  const [{ version }] = (await doc.run(command("history.versions"))).results[0].versions;
  await doc.person({ a: 'see <a href="/a">the docs</a>', z: "two" });
  await doc.run(command("history.restore", { version }));
  await doc.person({ a: "see the", z: "one" });
  expect([(await doc.undo()).results, await doc.saved()]).toEqual([[{}], entries({ a: "see the", z: "two" })]);
});

describe.each(JSON_DIALECTS)("%s, through git and changes of mode", (dialect) => {
  const pink = async () => {
    const doc = await beside(dialect, "served", { a: "red fox" });
    await doc.run(replace("red", "pink"));
    return doc;
  };

  test("batches of both modes are undone in turn", async () => {
    const doc = await pink();
    await doc.stop();
    await doc.run(replace("pink", "blue"));
    await doc.serve();
    await doc.undo();
    await doc.undo();
    expect(await doc.saved()).toEqual([["a", "red fox"]]);
  });

  test.each([
    ["a checkout", "red fox", "red fox"],
    ["another word in its place", "brown fox", "brown fox"],
    ["an edit beside it", "pink fox ran", "red fox ran"],
  ])("an undo just after %s, which the room has not seen yet, makes no new word", async (_, text, right) => {
    const doc = await pink();
    await doc.saved();
    doc.overwrite({ a: text });
    await doc.undo();
    expect(await doc.saved()).toEqual([["a", right]]);
  });

  test("a stash and its pop leave the batch standing", async () => {
    const doc = await pink();
    await doc.person({ a: "red fox" });
    await doc.person({ a: "pink fox" });
    await doc.undo();
    expect(await doc.saved()).toEqual([["a", "red fox"]]);
  });

  test.each(["stored", "live"] as const)("a split is followed when the mode has changed from %s", async (mode) => {
    const doc = await beside(dialect, mode, { a: letter, z: "We meet on Thursday." });
    await doc.run(monday);
    const split = (day: string) => ({ a: "Dear team.", b: `We meet on ${day}.`, z: "We meet on Thursday." });
    if (mode === "stored") await doc.serve();
    await doc.type(split("Thursday"));
    if (mode === "live") await doc.stop();
    await doc.undo();
    expect(await doc.saved()).toEqual(entries(split("Monday")));
  });

  test.each([
    ["together with it", false],
    ["on its own", true],
  ])("a join is followed in stored mode, though the split before the batch was saved %s", async (_, savesSplit) => {
    const doc = await beside(dialect, "live", { z: letter });
    await doc.type({ z: "Dear team.", a: "We meet on Monday." });
    if (savesSplit) await doc.saved();
    await doc.run(replace(" on Monday", ""));
    await doc.stop();
    await doc.person({ z: "Dear team. We meet." });
    await doc.undo();
    expect(await doc.saved()).toEqual([["z", letter]]);
  });

  test("a block that was deleted and put back is not taken for the second half of another", async () => {
    const doc = await beside(dialect, "live", { a: "one", b: "two", c: "three", d: "four" });
    await doc.run(command("block.delete", { id: "b" }));
    await doc.type({ a: "one" });
    await doc.type({ a: "one", d: "four" });
    await doc.undo();
    expect(await doc.saved()).toEqual(entries({ a: "one", b: "two", d: "four" }));
  });

  test.each([
    ["different words", "the red fox", "the red fox ran", "a red fox", "a red fox ran", undefined],
    ["the same edit", "red fox", "pink fox", "pink fox", "pink fox", undefined],
    ["one word", "on Monday we dig", "on Thursday we sow", "by noon we dig", "by noon we sow", "on Thursday we sow"],
    [
      "a split",
      letter,
      "Dear team. We meet on Thursday.",
      { a: "Dear team.", b: "We meet on Monday." },
      { a: "Dear team.", b: "We meet on Thursday." },
      undefined,
    ],
    [
      "a join, and a change to the joined words beside a move of the rest",
      { a: "We dig here.", b: "Bring a red spade.", z: "Notes:" },
      { a: "We dig here. Bring a red spade.", z: "Notes:" },
      { b: "Bring a blue spade.", z: "Notes: We dig here." },
      { b: "Bring a blue spade.", z: "Notes: We dig here." },
      { a: "We dig here. Bring a blue spade.", z: "Notes:" },
    ],
    [
      "a split among repeated words, in a text that clashes",
      "Ann will dig. Bob will sow. Ann will sow.",
      "Cy will dig. Bob will sow. Ann will not sow.",
      { a: "Di will dig. Bob will sow.", n: "Ann will sow." },
      { a: "Di will dig. Bob will sow.", n: "Ann will not sow." },
      { a: "Cy will dig. Bob will sow. Ann will not sow." },
    ],
    [
      "words typed into a joined block that the file deletes",
      { z: "Notes", a: "We dig here today", b: "ten red spades" },
      { z: "Notes", a: "We dig here today ten big red spades" },
      { z: "Notes", a: "We dig", n: "here today" },
      { z: "Notes", a: "We dig", n: "here today" },
      { z: "Notes", a: "We dig", n: "here today ten big red spades" },
    ],
    [
      "a comma typed after words that the file moves into a clash",
      { a: "Dear team we dig here", b: "On Monday we sow" },
      { a: "Dear team, we dig here", b: "On Friday we sow" },
      { a: "we dig here", b: "On Sunday we sow Dear team" },
      { a: "we dig here", b: "On Sunday we sow Dear team," },
      { a: ", we dig here", b: "On Friday we sow Dear team" },
    ],
    [
      "a move of a block that the file joins and writes in, beside a clash",
      { z: "Come at noon.", a: "We dig here.", b: "Bring a spade." },
      { b: "Bring a spade.", z: "Come at one.", a: "We dig here." },
      { z: "Come at two.", a: "We all dig here. Bring a big spade." },
      { z: "Come at two.", a: "We all dig here. Bring a big spade." },
      { z: "Come at one.", a: "We all dig here. Bring a big spade." },
    ],
    [
      "punctuation moved out of words that the file splits off, beside a join that clashes",
      { a: "Shall we dig here on Monday?", b: "Dear team", c: "Bring a red spade" },
      { a: "Shall we? dig here on Monday", c: "Bring a blue spade" },
      { a: "Shall we dig", n: "here on Monday?", b: "Dear team Bring a red spade" },
      { a: "Shall we? dig", n: "here on Monday", b: "Dear team Bring a blue spade" },
      { a: "Shall we? dig", n: "here on Monday", c: "Bring a blue spade" },
    ],
    [
      "a word typed beside a join, some of whose words move into a block that the room deletes",
      { a: "We dig here today.", b: "Bring a red spade.", c: "Come at noon." },
      { a: "We dig here today.", b: "Bring a red spade." },
      { a: "We all dig here today. red spade.", c: "Come Bring a at noon." },
      { a: "We all dig here today. red spade.", c: "Come Bring a at noon." },
      { a: "We all dig here today.", b: "Bring a red spade." },
    ],
    [
      "words typed in both halves of a join that clashes",
      { a: "We dig here.", b: "Bring a red spade." },
      { a: "We dig here.", b: "Bring a blue spade." },
      "We all dig here. Also bring a green spade now.",
      "We all dig here. Also bring a green spade now.",
      { a: "We all dig here.", b: "Also bring a blue spade now." },
    ],
    [
      "a join that clashes, whose halves share a word and a full stop",
      { a: "Water the beds.", b: "Bring the red spade." },
      { a: "Water the beds.", b: "Bring the blue spade." },
      "Water it. Bring the green spade. Be quick.",
      "Water it. Bring the green spade. Be quick.",
      { a: "Water it.", b: "Bring the blue spade. Be quick." },
    ],
    [
      "words typed in both halves of a split that clashes",
      "The pump is old. The valve is new.",
      "The pump is old. The valve is fine.",
      { a: "The pump is old, sadly.", n: "The big valve is broken." },
      { a: "The pump is old, sadly.", n: "The big valve is broken." },
      "The pump is old, sadly. The big valve is fine.",
    ],
    [
      "a new block that shares a word with a phrase that clashes",
      "Ask the team on Monday.",
      "Ask the whole team on Monday.",
      { a: "Ask Ann on Monday.", n: "Fetch the milk." },
      { a: "Ask Ann on Monday.", n: "Fetch the milk." },
      { a: "Ask the whole team on Monday.", n: "Fetch the milk." },
    ],
    [
      "a new block between two that the room deletes, beside a clash",
      { y: "Top", a: "One", b: "Two", z: "at noon" },
      { y: "Top", z: "at one" },
      { y: "Top", a: "One", n: "New words", b: "Two", z: "at six" },
      { y: "Top", n: "New words", z: "at six" },
      { y: "Top", n: "New words", z: "at one" },
    ],
    [
      "a block that both add, with other words",
      "One",
      { a: "One", n: "dig today" },
      { a: "One", n: "we dig today" },
      { a: "One", n: "we dig today" },
      { a: "One", n: "dig today" },
    ],
    [
      "another document altogether",
      { a: "One", z: "Two" },
      { a: "One", z: "Two", n: "Three" },
      { x: "Invoice" },
      { x: "Invoice" },
      { x: "Invoice", n: "Three" },
    ],
    [
      "a removed block",
      { a: "One", z: "Two" },
      { a: "One!", z: "Two more" },
      "One",
      "One!",
      { a: "One!", z: "Two more" },
    ],
  ])("an outside edit merges with unwritten typing: %s", async (_, start, typed, outside, merged, accepted) => {
    const doc = await beside(dialect, "live", blocks(start));
    await doc.type(blocks(typed));
    await doc.rewrite(blocks(outside));
    expect(await doc.saved()).toEqual(entries(merged));
    const { proposals } = await doc.human.list();
    expect(proposals.map(({ proposedBy }) => proposedBy)).toEqual(accepted ? ["Ada"] : []);
    if (!accepted) return;
    await doc.accept(proposals[0]?.proposalId as string);
    expect(await doc.saved()).toEqual(entries(accepted));
  });
});
