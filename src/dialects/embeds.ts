/** Each service's page address, and the address of its player. Nothing is fetched. */
const SERVICES: [name: string, page: RegExp, player: string, query?: (page: URL) => string][] = [
  [
    "youtube",
    /^(?:(?:www|m)\.)?(?:youtube\.com\/(?:watch\?(?:.*&)?v=|embed\/|shorts\/|live\/)|youtu\.be\/)([\w-]{6,})/,
    "https://www.youtube.com/embed/$1",
    youtubeTimes,
  ],
  ["vimeo", /^(?:www\.|player\.)?vimeo\.com\/(?:video\/)?(\d+)/, "https://player.vimeo.com/video/$1"],
  ["loom", /^(?:www\.)?loom\.com\/(?:share|embed)\/(\w+)/, "https://www.loom.com/embed/$1"],
  ["codepen", /^codepen\.io\/([\w-]+)\/(?:pen|embed)\/(\w+)/, "https://codepen.io/$1/embed/$2"],
  ["codesandbox", /^codesandbox\.io\/(?:s|embed|p\/sandbox)\/([\w-]+)/, "https://codesandbox.io/embed/$1"],
  [
    "spotify",
    /^open\.spotify\.com\/(track|album|playlist|episode|show)\/(\w+)/,
    "https://open.spotify.com/embed/$1/$2",
  ],
  [
    "figma",
    /^(?:www\.)?figma\.com\/(design|board|proto|slides)\/(\w+)/,
    "https://embed.figma.com/$1/$2?embed-host=blok",
  ],
  ["miro", /^miro\.com\/app\/board\/([\w=-]+)/, "https://miro.com/app/live-embed/$1"],
];

/** A page takes a time as `t=90` or `t=1m30s`, also after `#`. The player takes only seconds, as `start` and `end`. */
function youtubeTimes({ searchParams, hash }: URL): string {
  const start = searchParams.get("t") ?? searchParams.get("start") ?? new URLSearchParams(hash.slice(1)).get("t");
  const query = Object.entries({ start, end: searchParams.get("end") }).flatMap(([name, time]) => {
    const [, hours = 0, minutes = 0, seconds = 0] =
      /^(?:(\d{1,3})h)?(?:(\d{1,5})m)?(?:(\d{1,7})s?)?$/.exec(time ?? "") ?? [];
    const total = Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds);
    return total > 0 ? `${name}=${total}` : [];
  });
  return query.length > 0 ? `?${query.join("&")}` : "";
}

export const SERVICE_NAMES = SERVICES.map(([name]) => name);

export function embedOf(source: string): { service: string; source: string; embed: string } | undefined {
  const url = URL.parse(source);
  if (!url || !/^https?:$/.test(url.protocol)) return undefined;
  const address = url.host + url.pathname + url.search;
  for (const [service, page, player, query] of SERVICES) {
    const match = page.exec(address);
    if (match) return { service, source, embed: match[0].replace(page, player) + (query?.(url) ?? "") };
  }
  return undefined;
}
