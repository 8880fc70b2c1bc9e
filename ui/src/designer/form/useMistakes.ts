import { useBench } from "../context";
import type { Slot } from "../script/slot";

/** useMistakes returns the mistakes at a slot itself, and not those of its members. */
export function useMistakes({ path }: Slot) {
  return useBench().checked?.mistakes.filter((each) => each.path.length === path.length && each.path.every((step, index) => step === path[index])) ?? [];
}
