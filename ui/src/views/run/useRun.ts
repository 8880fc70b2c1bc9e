import { createContext, use } from "react";
import type { RunDetail } from "../../api/schema";
import type { Crumb } from "../../components/Page";
import { keyspacePath, type RunRef, runPath } from "../../paths";

interface Live {
  run: RunDetail;
  /** path names the run in an address, and in a call to the API. */
  path: RunRef;
  /** offline is set while the run's stream is broken. */
  offline: boolean;
}

export const RunContext = createContext<Live | null>(null);

export function useRun(): Live {
  const live = use(RunContext);
  if (!live) throw new Error("useRun needs a LiveRun above it");
  return live;
}

export const keyspaceCrumb = ({ keyspace }: RunRef): Crumb => ({ label: keyspace, to: keyspacePath(keyspace) });
export const runCrumbs = (path: RunRef): Crumb[] => [keyspaceCrumb(path), { label: `Run ${path.run}`, to: runPath(path) }];
