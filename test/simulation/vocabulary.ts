import type { Dice } from "./dice.js";

const list = (words: string): string[] => words.trim().split(/\s+/);

/** Words that share letters, and emoji that share code points, so that a merge by less than a word shows. */
const SPACED = list(`
  on noon Monday day red bred Thursday Sunday today moon soon one none tone stone ton son song long along
  read bread ready thread three tree street the then they them there here her other mother it item kit kite
  send end lend blend sent tent ten often report port sport sort short pink ink link blink in inn win wind
  full fully dull fox box ox call all ball small tall Ann Anna and band hand sand car cart art part party
  sell seller tell team steam tea meet meat eat seat sea season pea peas pear ear year near leek week weak
  old gold cold new news renew row grow brown own town down plan plant ant plane lane line nine dig big
  rain train grain water later late plate rake cake lake make bed bean beans north worth word world work
  don't won't café naïve 12 120 2025 100 9000 東京 京都 日本 本日 今日 ねこ 사과 과일
  👨‍👩‍👧 👨‍👩‍👦 👩‍👧 🇳🇴 🇳🇱 🇸🇳 👍🏽 👍🏿 👍 🌱 🌿`);

/**
 * Chinese is written without spaces. Each word has two characters that no other has, and Unicode's word segmentation
 * parts any two of them where they meet, so the words of a text are not a matter of opinion.
 */
const UNSPACED = list(`
  今天 明年 朋友 老师 学校 公司 医院 银行 机场 商店 图书 电脑 音乐 咖啡 牛奶 苹果 香蕉 葡萄 西瓜 蔬菜
  面包 鸡蛋 米饭 熊猫 蝴蝶 森林 河流 太阳 月亮 星期 春节 夏季 城市 农村 世界 历史 科技 经济 政府 法律
  问题 答案 会议 报告 计划 项目 预算 合同 客户 产品 质量 价格 喜欢 需要 知道 觉得 希望 帮助 讨论 决定
  准备 开始 结束 继续 改变 选择 休息 旅游 运动 比赛 简单 复杂 安静 热闹 干净 危险 健康 幸福 努力 认真
  突然 也许 非常 厨房 桌子 钥匙 眼镜 衣服 颜色 声调 故事 环境 温度 礼物 护照 钢琴 足球 警察 邻居 妈妈
  哥哥 姐姐 玻璃 沙发 冰箱 地铁 飞船 汽油 蜂蜜 玫瑰 骆驼 鹦鹉 蜘蛛 螃蟹 蘑菇 萝卜 辣椒 豆腐`);

const SIGNS = { spaced: [...".,!?;"], unspaced: [..."。，！？；"] };
const ALL_SIGNS = new Set([...SIGNS.spaced, ...SIGNS.unspaced]);
const TIGHT = new Set([...UNSPACED, ...SIGNS.unspaced]);

/** Finds the words of a text. Two that were fused, or one that was cut, come out as a word that nobody wrote. */
export const WORD = new RegExp(
  `${UNSPACED.join("|")}|[${[...ALL_SIGNS].join("")}]|[^ ${[...ALL_SIGNS].join("")}]+`,
  "gu",
);

/** A punctuation mark is a word of the model, but no evidence of where a text went. */
export const isSign = (word: string): boolean => ALL_SIGNS.has(word);

export const spaceBetween = (left: string, right: string): string =>
  isSign(right) || TIGHT.has(left) || TIGHT.has(right) ? "" : " ";

/** Whether one word could be taken for the other with letters changed. */
export function alike(one: string, other: string): boolean {
  const [short, long] = [[...one.toLowerCase()], [...other.toLowerCase()]].sort((a, b) => a.length - b.length);
  let shared = long.map(() => 0);
  for (const letter of short) {
    const next: number[] = [];
    for (const [at, candidate] of long.entries())
      next.push(candidate === letter ? (shared[at - 1] ?? 0) + 1 : Math.max(shared[at], next[at - 1] ?? 0));
    shared = next;
  }
  const common = shared.at(-1) ?? 0;
  return common === short.length || common * 2 >= long.length;
}

/** Hands out the words of one history: each once, or a few of them again and again. */
export class Supply {
  /** Once true, a word's spelling no longer says which word it is. */
  repeats: boolean;
  readonly #dice: Dice;
  readonly #words: string[];
  readonly #signs: string[];
  readonly #used = new Set<string>();

  constructor(dice: Dice, { repeats, unspaced }: { repeats: boolean; unspaced: boolean }) {
    this.repeats = repeats;
    this.#dice = dice;
    this.#words = dice.shuffled(unspaced ? UNSPACED : SPACED).slice(0, repeats ? 8 : undefined);
    this.#signs = dice.shuffled(unspaced ? SIGNS.unspaced : SIGNS.spaced);
  }

  word(): string {
    const unused = this.repeats ? undefined : this.#words.find((word) => !this.#used.has(word));
    if (!unused) this.repeats = true;
    return this.#use(unused ?? this.#dice.pick(this.#words));
  }

  sign(): string | undefined {
    return this.repeats ? this.#dice.pick(this.#signs) : this.#signs.pop();
  }

  /** The word with a letter more or less at one end. */
  respelt(word: string): string | undefined {
    if (!/^[a-z]{2,}$/i.test(word)) return undefined;
    const other = this.#dice.pick([`${word}s`, `b${word}`, word.slice(1), word.slice(0, -1)]);
    return this.#used.has(other) && !this.repeats ? undefined : this.#use(other);
  }

  wasWritten(word: string): boolean {
    return this.#used.has(word) || isSign(word);
  }

  #use(word: string): string {
    this.#used.add(word);
    return word;
  }
}
