import { FilePlus2 } from "lucide-react";
import { useState } from "react";
import { flushSync } from "react-dom";
import type { KindForm } from "../api/schema";
import { kindName } from "../graph/kindName";
import { useBench } from "./context";
import { FileButton } from "./FilePicker";
import { addNode, newNode, portsOf } from "./script/nodes";
import { objectValue, type Value } from "./text/tree";

/** groupOf sorts a kind by its declaration: whether it reads a table, and whether it writes one. */
function groupOf({ keys }: KindForm) {
  const writesTable = keys.some(({ key, keys }) => key === "w" && keys?.some(({ key }) => key === "name"));
  return !writesTable ? "Outputs" : portsOf(keys).length > 0 ? "Steps" : "Sources";
}

/** Palette adds a node of any registered kind. It reads the selected node's table, if there is one. */
export function Palette() {
  const { script, draft, checked, selected, select } = useBench();
  const [search, setSearch] = useState("");
  const [pointed, setPointed] = useState<KindForm>();
  // A node that the server has yet to see will have a table of its own name.
  const known = checked?.outline.graph?.nodes.find(({ name }) => name === selected?.name);
  const table = known ? known.table : selected?.name;
  const kinds = script.catalogue.kinds.filter(({ name, summary }) => `${kindName(name)} ${name} ${summary}`.toLowerCase().includes(search.toLowerCase()))
    .toSorted((a, b) => Number(b.default ?? false) - Number(a.default ?? false) || kindName(a.name).localeCompare(kindName(b.name)));

  function add(like: string, node: Value) {
    const { name, edit } = addNode(script, like, node);
    flushSync(() => draft.change(() => edit) && select(name));
    document.querySelector<HTMLElement>(".inspector")?.focus();
  }

  return (
    <section className="card palette" aria-label="Palette" onPointerLeave={() => setPointed(undefined)}>
      <div className="stack tight">
        <FileButton icon={FilePlus2} label="Add a file…" onReader={(name, reader) => add(name, objectValue(["r", reader]))} />
        <input type="search" aria-label="Find a kind of node" placeholder="Find a node" value={search} onChange={({ target }) => setSearch(target.value)} />
      </div>
      <div className="scrolls">
        {["Steps", "Outputs", "Sources"].map((group) => {
          const members = kinds.filter((kind) => groupOf(kind) === group);
          return members.length > 0 && (
            <div key={group} role="group" aria-label={group}>
              <h2>{group}</h2>
              {members.map((kind) => (
                <button
                  key={kind.name} type="button" aria-label={`Add ${kindName(kind.name)}`} aria-description={kind.summary}
                  onPointerEnter={() => setPointed(kind)} onFocus={() => setPointed(kind)} onClick={() => add(kindName(kind.name), newNode(kind, table))}
                >
                  {kindName(kind.name)}
                </button>
              ))}
            </div>
          );
        })}
        {kinds.length === 0 && <p className="quiet">No kind matches.</p>}
      </div>
      <p className="summary quiet small" aria-hidden>
        {pointed ? <><strong className="text">{kindName(pointed.name)}</strong> · {pointed.summary}</> : "A new node reads the selected one. To filter rows or compute columns, add a transform."}
      </p>
    </section>
  );
}
