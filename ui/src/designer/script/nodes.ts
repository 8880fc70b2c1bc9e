/** What can be done to whole nodes. All that is known of a kind comes from the server's catalogue. */
import type { Catalogue, KeyForm, KindForm } from "../../api/schema";
import { append, type Edit, remove, renameKey } from "../text/edit";
import { type Document, listValue, objectValue, stringValue, type Tree, type Value, valueAt } from "../text/tree";
import { addItem, descend, emptyValue, freeName, innerSlots, itemSlots, type Slot, stringSlots } from "./slot";

/** Script is a document, and what its words mean. */
export interface Script {
  document: Document;
  catalogue: Catalogue;
}

export const emptyText = { json: '{\n  "nodes": {}\n}\n', yaml: "nodes: {}\n" };

export function rootSlot({ document, catalogue }: Script): Slot {
  return { document, path: [], form: { key: "", shape: "struct", keys: catalogue.script }, value: document.root, set: () => [] };
}

function kindOf({ kinds }: Catalogue, node: Tree | undefined): KindForm | undefined {
  const named = (valueAt(node, "custom_proc_type") ?? valueAt(node, "type"))?.text;
  if (named) return kinds.find(({ name }) => name === named);
  const implied = (test: (keys: string[]) => boolean) => kinds.find(({ implied_by }) => implied_by.some(test));
  // Several tables make a union only where no other key says what is done with them.
  const several = (keys: string[]) => keys.join(".") === "r.tables";
  return implied((keys) => !several(keys) && valueAt(node, ...keys) !== undefined)
    ?? implied((keys) => several(keys) && (valueAt(node, "r")?.kind === "list" || valueAt(node, ...keys) !== undefined))
    ?? kinds.find((kind) => kind.default);
}

export interface NodeSlot extends Slot {
  name: string;
  kind?: KindForm;
}

export function nodeSlots(script: Script): NodeSlot[] {
  const { catalogue } = script;
  // The loader wires the r of a node whose kind it does not know.
  const wired = catalogue.kinds.find((kind) => kind.default)?.keys.filter(({ key }) => key === "r") ?? [];
  return itemSlots(descend(rootSlot(script), ["nodes"])).map((slot) => {
    const kind = kindOf(catalogue, slot.value);
    const form: KeyForm = { key: "", shape: "struct", keys: [...kind?.keys ?? wired, ...catalogue.node] };
    return { ...slot, form, kind, name: String(slot.path.at(-1)), set: (value) => slot.set(value ?? objectValue()) };
  });
}

/** Port is a key through which a node reads a table. */
export interface Port {
  label: string;
  keys: string[];
}

/** portsOf lists a kind's ports. Of r.table and r.tables, only the first is one. */
export function portsOf(forms: KeyForm[] = [], above: string[] = []): Port[] {
  const ports = forms.flatMap(({ key, holds, shape, keys }) => {
    const label = key === "table" || key === "tables" ? above.at(-1) ?? key : key;
    return holds === "table" && shape !== "map" ? [{ label, keys: [...above, key] }] : portsOf(keys, [...above, key]);
  });
  return ports.filter(({ label }, index) => ports.findIndex((port) => port.label === label) === index);
}

/** connect has a node read a table: through the port of that label or else the first that is free. */
export function connect(node: NodeSlot, table: string, label?: string): Edit {
  const ports = portsOf(node.kind?.keys);
  const port = ports.find((port) => (label ? port.label === label : !descend(node, port.keys).value?.text)) ?? ports[0];
  if (!port) throw new Error(`${node.name} reads no table.`);
  const several = port.label === "r" && (valueAt(node.value, "r")?.kind === "list" || valueAt(node.value, "r", "tables"));
  const slot = descend(node, several ? ["r", "tables"] : port.keys);
  return slot.form.shape === "list" ? addItem(slot, stringValue(table)) : slot.set(stringValue(table));
}

/** skeleton spells out the keys that lead to some values. */
function skeleton(forms: KeyForm[], wanted: { keys: string[]; table?: string }[]): [string, Value][] {
  return forms.flatMap((form): [string, Value][] => {
    const below = wanted.filter(({ keys }) => keys[0] === form.key).map((each) => ({ ...each, keys: each.keys.slice(1) }));
    if (below.length === 0) return [];
    const inner = skeleton(form.keys ?? [], below);
    const table = below.find(({ table }) => table !== undefined)?.table;
    const [first] = inner;
    if (first) return [[form.key, form.key === "r" && inner.length === 1 && /^tables?$/.test(first[0]) ? first[1] : objectValue(...inner)]];
    return [[form.key, table === undefined ? emptyValue(form) : form.shape === "list" ? listValue([stringValue(table)]) : stringValue(table)]];
  });
}

/** newNode is the least that makes a node of a kind, which reads a table if one is given. */
export function newNode(kind: KindForm, table?: string): Value {
  const [implying] = kind.implied_by;
  const [port] = portsOf(kind.keys);
  const members = skeleton(kind.keys, [...(port && table ? [{ keys: port.keys, table }] : []), ...(implying ? [{ keys: implying }] : [])]);
  return implying || kind.default ? objectValue(...members) : objectValue(["type", stringValue(kind.name)], ...members);
}

/** tableOf returns the name of the table that a node writes, if it writes one. */
const tableOf = ({ value, name }: NodeSlot) => valueAt(value, "w", "name")?.text ?? name;

/** addNode appends a node, under a name like the one given that no node or table has. */
export function addNode(script: Script, like: string, node: Value): { name: string; edit: Edit } {
  const name = freeName(like.replace(/\W+/g, "_"), nodeSlots(script).flatMap((each) => [each.name, tableOf(each)]));
  const nodes = descend(rootSlot(script), ["nodes"]);
  return { name, edit: nodes.value?.kind === "object" ? append(script.document, nodes.path, name, node) : nodes.set(objectValue([name, node])) };
}

export const removeNode = (node: NodeSlot) => remove(node.document, node.path);

/** renameNode renames a node and, if it has the node's name, its table, wherever that is read or mentioned. */
export function renameNode(script: Script, node: NodeSlot, name: string): Edit {
  const nodes = nodeSlots(script);
  if (nodes.some((other) => other !== node && other.name !== node.name && [other.name, tableOf(other)].includes(name))) throw new Error(`There is already a node or a table ${name}.`);
  const edit = renameKey(script.document, node.path, name);
  // A node that writes a file may have the name of another's table.
  const shared = nodes.some((other) => other.name !== node.name && tableOf(other) === node.name);
  if (shared || tableOf(node) !== node.name) return edit;
  if (!/^\w+$/.test(name)) throw new Error("The name may have only the letters A to Z, digits and underscores.");
  const others = innerSlots(rootSlot(script)).filter(({ form }) => form.key !== "nodes");
  const references = [...nodes, ...others].flatMap(stringSlots).flatMap((slot) => {
    const text = slot.value?.text ?? "";
    const renamed = renamedIn(slot, text, node.name, name);
    return renamed === text ? [] : slot.set(stringValue(renamed));
  });
  const ownName = descend(node, ["w", "name"]);
  return [...edit, ...references, ...(ownName.value ? ownName.set(stringValue(name)) : [])];
}

/** mention matches a literal or a call, to pass over it, or else a table as a check mentions it: before a column, or in count(). */
const mention = /'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`|[\w.]+\.\w+\s*\(|(count\(\s*)(\w+)(?=\s*\))|(\w+)((?:\.\w+)+)/g;

/** alias matches the names that, in a check, stand for the node's own tables or the parameters. */
const alias = /^([rlpw]|params)$/;

function renamedIn({ form, path }: Slot, text: string, old: string, name: string): string {
  if (form.holds === "table") return text === old || text.startsWith(`${old}.`) ? name + text.slice(old.length) : text;
  const seesTables = form.holds === "expression" && /^(checks|when)$/i.test(String(path[2])) && !alias.test(old);
  if (!seesTables) return text;
  const renamed = text.replace(mention, (whole, count?: string, counted?: string, table?: string, rest?: string) =>
    counted === old ? `${count ?? ""}${name}` : table === old ? `${name}${rest ?? ""}` : whole);
  if (renamed !== text && alias.test(name)) throw new Error(`A check or a condition mentions ${old}, and there ${name} means something else. Choose another name.`);
  return renamed;
}
