import { Redo2, Undo2, X } from "lucide-react";
import { lazy, Suspense, useMemo, useState } from "react";
import { api } from "../api/client";
import type { Catalogue, SavedScript } from "../api/schema";
import { Badge } from "../components/Badge";
import { Button } from "../components/Button";
import { Callout } from "../components/Callout";
import { Choice } from "../components/Choice";
import { Failure, Skeleton } from "../components/Loaded";
import { useKeyDown } from "../components/useKeyDown";
import { useQueryString } from "../components/useQueryString";
import { plural } from "../text/format";
import { Canvas } from "./Canvas";
import { type Bench, BenchContext } from "./context";
import { Inspector, type Trial } from "./Inspector";
import { Palette } from "./Palette";
import { Results } from "./Results";
import { SaveButtons, type Saver, useSaver } from "./Saving";
import { emptyText, nodeSlots } from "./script/nodes";
import { formatOf } from "./text/tree";
import { type Draft, useDraft } from "./useDraft";
import { useInterrupted, useKeptOverLogin } from "./useInterrupted";
import { type Checked, useOutline } from "./useOutline";

const Editor = lazy(() => import("./Editor"));

/** Workbench edits one script. */
export function Workbench({ path, opened, catalogue }: { path: string; opened: SavedScript; catalogue: Catalogue }) {
  const [read] = useQueryString();
  const format = formatOf(path);
  const firstText = opened.text.trim() ? opened.text : emptyText[format];
  const resumed = useInterrupted(path);
  const draft = useDraft(resumed?.text ?? firstText, format);
  const { document } = draft;
  const saver = useSaver(path, resumed?.file ?? { ...opened, text: firstText }, document.text);
  useKeptOverLogin(path, { text: document.text, file: saver.file });
  const [trial, setTrial] = useState<Trial>({ parameters: {}, directory: opened.directory, parameters_file: read("parameters") || undefined });
  const [selection, setSelection] = useState<{ name?: string; visit: number }>({ name: read("node"), visit: 0 });
  const [view, setView] = useState(document.broken || read("view") === "text" ? "text" : "graph");

  // An empty text would ask for the file's.
  const request = { ...trial, script: path, text: document.text || " " };
  const { checked, error } = useOutline(request, document);
  // A value for a parameter that the script no longer has would be a mistake, with no field in which to mend it.
  const wanted = Object.entries(trial.parameters).filter(([name]) => checked?.outline.parameters.some((parameter) => parameter.name === name));
  if (checked?.text === document.text && !document.broken && wanted.length < Object.keys(trial.parameters).length) setTrial({ ...trial, parameters: Object.fromEntries(wanted) });
  const files = api.useQuery("get", "/api/files", { params: { query: { directory: opened.directory } } }).data?.files ?? [];
  const script = useMemo(() => ({ document, catalogue }), [document, catalogue]);
  const nodes = useMemo(() => nodeSlots(script), [script]);
  const bench: Bench = {
    draft, script, nodes, checked, request, knowledge: { catalogue, outline: checked?.outline, files },
    selected: nodes.find(({ name }) => name === selection.name), visit: selection.visit,
    select: (name, same) => setSelection((old) => ({ name, visit: same || name === old.name ? old.visit : old.visit + 1 })),
  };
  useShortcuts(draft, saver);

  return (
    <BenchContext value={bench}>
      <div className="designer">
        <title>{`${saver.changed ? "• " : ""}${path} · Designer · Runnel`}</title>
        <header className="row wraps">
          <h1 className="clip">{path}</h1>
          <span className="row grow" role="status" aria-label="State of the script">
            <Badge tone={saver.changed ? "warn" : "plain"}>{saver.changed ? "Unsaved changes" : saver.exists ? "Saved" : "New"}</Badge>
            {checked && !error && document.text !== emptyText[format] && <Verdict checked={checked} />}
          </span>
          <Choice label="View" value={view} options={[{ value: "graph", label: "Graph" }, { value: "text", label: format.toUpperCase() }]} onChange={setView} />
          <Button className="bare" icon={Undo2} aria-label="Undo" title="Undo (Ctrl-Z)" disabled={!draft.undo} onClick={draft.undo} />
          <Button className="bare" icon={Redo2} aria-label="Redo" title="Redo (Ctrl-Shift-Z)" disabled={!draft.redo} onClick={draft.redo} />
          <SaveButtons saver={saver} />
        </header>
        <Palette />
        <div className="stage">
          {view === "graph" ? <Canvas /> : <Suspense fallback={<Skeleton />}><Editor /></Suspense>}
          <div className="notices stack tight">
            {error && <Failure error={error} title="The script could not be checked" />}
            {draft.refusal && <Callout tone="bad" actions={<Button className="bare small" icon={X} aria-label="Dismiss" onClick={draft.dismiss} />}>{draft.refusal}</Callout>}
          </div>
        </div>
        <Inspector trial={trial} onTrial={setTrial} />
        <Results />
      </div>
    </BenchContext>
  );
}

function Verdict({ checked: { outline, mistakes } }: { checked: Checked }) {
  return outline.valid ? <Badge tone="good">Valid</Badge> : <Badge tone="bad">{plural(mistakes.filter(({ warning }) => !warning).length, "mistake")}</Badge>;
}

function useShortcuts(draft: Draft, { attempt }: Saver) {
  useKeyDown((event) => {
    if (!(event.ctrlKey || event.metaKey) || event.altKey || document.querySelector("dialog[open]")) return;
    const key = event.key.toLowerCase();
    // An input holds no part of the script, and keeps the browser's own undo.
    const undoes = (key === "z" || key === "y") && !(event.composedPath()[0] instanceof HTMLInputElement);
    if (key !== "s" && !undoes) return;
    event.preventDefault();
    if (undoes) (key === "y" || event.shiftKey ? draft.redo : draft.undo)?.();
    else if (!attempt.isPending) attempt.mutate();
  });
}
