import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { bodyOf, http } from "../api/client";
import type { Diagnostic, Outline, ScriptRequest } from "../api/schema";
import { type Document, offsets, type Path, pathAt } from "./text/tree";

/** Mistake is a diagnostic, and the keys that lead to its place. One about no place has none. */
export interface Mistake extends Diagnostic {
  path: Path;
}

/** Checked is the server's verdict on one text. */
export interface Checked {
  text: string;
  outline: Outline;
  mistakes: Mistake[];
}

function place(document: Document, name: string, diagnostics: Diagnostic[]): Mistake[] {
  const offsetOf = offsets(document.text);
  return diagnostics.map((each) => ({ ...each, path: each.file === name && each.line > 0 ? pathAt(document.root, offsetOf(each.line, each.column)) : [] }));
}

/** useOutline has the server check every change. The last verdict stands until the next, and so does the last graph. */
export function useOutline(request: ScriptRequest, document: Document) {
  const { data, error } = useQuery({
    queryKey: ["outline", request],
    queryFn: async ({ signal }): Promise<Checked> => {
      const outline = await bodyOf(http.POST("/api/scripts/outline", { body: request, signal }));
      return { text: document.text, outline, mistakes: place(document, request.script, outline.diagnostics) };
    },
    gcTime: 0,
    structuralSharing: false,
  });
  const [last, setLast] = useState<{ data?: Checked; checked?: Checked }>({});
  if (data && data !== last.data) {
    const { graph, nodes = [] } = data.outline.graph ? data.outline : last.checked?.outline ?? {};
    setLast({ data, checked: { ...data, outline: { ...data.outline, graph, nodes } } });
  }
  return { checked: last.checked, error };
}
