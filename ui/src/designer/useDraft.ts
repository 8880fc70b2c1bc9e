import { useState } from "react";
import { applyEdit, type Edit } from "./text/edit";
import { type Document, type Format, parse } from "./text/tree";

const mostUndone = 500;
/** Keystrokes in one place are one step of undo, unless this many milliseconds lie between two. */
const typingPause = 1500;

interface History {
  past: string[];
  document: Document;
  future: string[];
  typing?: { place: string; at: number };
}

export type Draft = ReturnType<typeof useDraft>;

/** useDraft holds the script's text, which the canvas, the forms and the editor all change, and its one history. */
export function useDraft(text: string, format: Format) {
  const [history, setHistory] = useState<History>(() => ({ past: [], document: parse(text, format), future: [] }));
  const [refusal, setRefusal] = useState<string>();
  const { past, document, future } = history;

  function record(next: Document, place?: string) {
    const at = Date.now();
    setRefusal(undefined);
    setHistory((old) => {
      if (next.text === old.document.text) return old;
      const continues = place !== undefined && old.typing?.place === place && at - old.typing.at < typingPause;
      const past = continues ? old.past : [...old.past.slice(-mostUndone), old.document.text];
      return { past, document: next, future: [], typing: place === undefined ? undefined : { place, at } };
    });
  }

  /** change makes an edit and reports whether it could. place names the field that is being typed in. */
  function change(edit: () => Edit, place?: string): boolean {
    try {
      if (document.broken) throw new Error("The text does not parse. Mend it first, or undo.");
      record(applyEdit(document, edit()), place);
      return true;
    } catch (error) {
      setRefusal(error instanceof Error ? error.message : String(error));
      return false;
    }
  }

  const [earlier, later] = [past.at(-1), future[0]];
  return {
    document, change, refusal,
    dismiss: () => setRefusal(undefined),
    setText: (text: string, place?: string) => record(parse(text, format), place),
    undo: earlier === undefined ? undefined : () => setHistory({ past: past.slice(0, -1), document: parse(earlier, format), future: [document.text, ...future] }),
    redo: later === undefined ? undefined : () => setHistory({ past: [...past, document.text], document: parse(later, format), future: future.slice(1) }),
  };
}
