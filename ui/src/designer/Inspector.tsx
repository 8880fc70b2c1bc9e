import { FileSearch, Trash2 } from "lucide-react";
import type { KeyboardEvent } from "react";
import { api } from "../api/client";
import { Button } from "../components/Button";
import { Callout } from "../components/Callout";
import { Field } from "../components/Field";
import { kindName } from "../graph/kindName";
import { ParameterField, type Values } from "../views/start/ParameterField";
import { useBench } from "./context";
import { FileButton } from "./FilePicker";
import { Keys } from "./form/Control";
import { Mistakes } from "./form/Mistakes";
import { NameBox } from "./form/TextBox";
import { useMistakes } from "./form/useMistakes";
import { type NodeSlot, removeNode, renameNode, rootSlot } from "./script/nodes";
import { descend, keySlots } from "./script/slot";

/** Trial is what a script is checked, previewed and run with. None of it is saved. */
export interface Trial {
  parameters: Values;
  parameters_file?: string;
  directory: string;
}

/** Inspector is the form of the selected node or, with none, of the script. */
export function Inspector({ trial, onTrial }: { trial: Trial; onTrial: (trial: Trial) => void }) {
  const { selected, draft, visit } = useBench();
  return (
    <section className="card inspector" aria-label={selected ? "Node" : "Script"} tabIndex={-1} onKeyDown={backToGraph}>
      {draft.document.broken
        ? <div className="padded"><Callout tone="warn" title="The text does not parse">The forms come back once it does.</Callout></div>
        : selected ? <NodeForm key={visit} node={selected} /> : <ScriptForm trial={trial} onTrial={onTrial} />}
    </section>
  );
}

function backToGraph({ key, target }: KeyboardEvent) {
  if (key === "Escape" && !(target as Element).closest("dialog")) document.querySelector<HTMLElement>('.graph-box[tabindex="0"]')?.focus({ preventScroll: true });
}

function NodeForm({ node }: { node: NodeSlot }) {
  const { draft, script, select } = useBench();
  const mistakes = useMistakes(node);
  const slots = keySlots(node);
  const own = node.kind?.keys.length ?? 0;
  const rename = (name: string) => draft.change(() => renameNode(script, node, name)) && select(name, true);
  return (
    <>
      <header>
        <h2 className="unseen">{node.name}</h2>
        <div className="grow"><NameBox label="Name of the node" value={node.name} onRename={rename} /></div>
        <Button className="bare" icon={Trash2} aria-label="Remove the node" title="Remove the node" onClick={() => draft.change(() => removeNode(node))} />
      </header>
      <div className="scrolls padded stack">
        {node.kind && <p className="quiet"><strong className="text">{kindName(node.kind.name)}</strong> · {node.kind.summary}</p>}
        <Mistakes mistakes={mistakes} />
        {node.kind?.implied_by.some((keys) => keys.join(".") === "r.urls") && (
          <FileButton icon={FileSearch} label="Choose a file…" onReader={(_, reader) => draft.change(() => descend(node, ["r"]).set(reader))} />
        )}
        <Keys slots={slots.slice(0, own)} label="" usual={() => true} />
        <div className="setting part">
          <h3>Checks and control</h3>
          <Keys slots={slots.slice(own)} label="" usual={({ key }) => key === "desc" || key === "checks"} />
        </div>
      </div>
    </>
  );
}

function ScriptForm({ trial, onTrial }: { trial: Trial; onTrial: (trial: Trial) => void }) {
  const { script, checked } = useBench();
  const files = api.useQuery("get", "/api/scripts").data?.parameters_files ?? [];
  return (
    <>
      <header><h2>Script</h2></header>
      <div className="scrolls padded stack">
        <div className="setting part">
          <h3>Try it with</h3>
          <p className="quiet small">Checks, previews and Run use these. They are not saved.</p>
          <div className="keys">
            {checked?.outline.parameters.map((parameter) => (
              <ParameterField key={JSON.stringify(parameter)} parameter={parameter} values={trial.parameters} onChange={(parameters) => onTrial({ ...trial, parameters })} />
            ))}
            {files.length > 0 && (
              <Field label="Parameters file">
                {(control) => (
                  <select {...control} value={trial.parameters_file ?? ""} onChange={({ target }) => onTrial({ ...trial, parameters_file: target.value || undefined })}>
                    <option value="">None</option>
                    {files.map(({ path }) => <option key={path}>{path}</option>)}
                  </select>
                )}
              </Field>
            )}
            <Field label="Folder" help="Where the script's relative paths start.">
              {(control) => <input {...control} value={trial.directory} onChange={({ target }) => onTrial({ ...trial, directory: target.value })} />}
            </Field>
          </div>
        </div>
        <div className="setting part">
          <h3>Settings</h3>
          <Keys slots={keySlots(rootSlot(script)).filter(({ form }) => form.key !== "nodes")} label="" usual={({ key }) => key === "params"} />
        </div>
      </div>
    </>
  );
}
