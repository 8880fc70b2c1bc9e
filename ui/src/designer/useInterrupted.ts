import { useEffect, useEffectEvent, useState } from "react";
import { queries, sessionKey } from "../api/client";
import { useSession } from "../api/session";

/** Work is an edited text, and the file that it was made from. */
interface Work {
  text: string;
  file: { text: string; version: string };
}

/** interrupted is in memory only, since a text may hold a secret that was just typed. */
const interrupted = new Map<string, Work>();

const useKey = (path: string) => JSON.stringify([useSession().name, path]);

/** useInterrupted returns what this user had not saved of a script when their session ended. */
export function useInterrupted(path: string): Work | undefined {
  const key = useKey(path);
  const [work] = useState(() => interrupted.get(key));
  useEffect(() => void interrupted.delete(key), [key]);
  return work;
}

/** useKeptOverLogin keeps unsaved work when the login form takes the designer's place, which it does without asking. */
export function useKeptOverLogin(path: string, work: Work) {
  const key = useKey(path);
  const keep = useEffectEvent(() => {
    if (!queries.getQueryData(sessionKey) && work.text !== work.file.text) interrupted.set(key, work);
  });
  useEffect(() => () => keep(), []);
}
