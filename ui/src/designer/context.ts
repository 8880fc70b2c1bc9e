import { createContext, use } from "react";
import type { ScriptRequest } from "../api/schema";
import type { NodeSlot, Script } from "./script/nodes";
import type { Knowledge } from "./script/suggest";
import type { Draft } from "./useDraft";
import type { Checked } from "./useOutline";

/** Bench is what the designer's panels share. */
export interface Bench {
  draft: Draft;
  script: Script;
  nodes: NodeSlot[];
  knowledge: Knowledge;
  checked?: Checked;
  request: ScriptRequest & { directory: string };
  selected?: NodeSlot;
  /** select shows a node's form or, without a name, the script's. same means that only the node's name has changed. */
  select: (name?: string, same?: boolean) => void;
  /** visit changes whenever another node is selected. */
  visit: number;
}

export const BenchContext = createContext<Bench | null>(null);

export function useBench(): Bench {
  const bench = use(BenchContext);
  if (!bench) throw new Error("useBench needs a Workbench above it");
  return bench;
}
