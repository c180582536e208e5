/** One command of a batch. It is apart from `folder.ts` so that code which runs without vitest can use it. */
export function command(name: string, args: object = {}, ref?: string) {
  return { name, args, ...(ref && { ref }) };
}
