import { useEffect, useReducer } from "preact/hooks";

export function useRedraw(): () => void {
  return useReducer((count: number): number => count + 1, 0)[1] as () => void;
}

export function useEvent(target: EventTarget, name: string, listener: (event: Event) => void): void {
  useEffect(() => {
    target.addEventListener(name, listener);
    return (): void => target.removeEventListener(name, listener);
  }, [target, name, listener]);
}
