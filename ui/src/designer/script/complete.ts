/** Completions in the text, from the declarations that the JSON Schema is made of. */
import { getLocation } from "jsonc-parser";
import type { KeyForm } from "../../api/schema";
import { type Format, lineStart, parse, type Path, pathAt } from "../text/tree";
import { nodeSlots, rootSlot, type Script } from "./nodes";
import { bareKey, innerSlots, shapeOf, type Slot } from "./slot";
import { type Knowledge, suggest, type Suggestion } from "./suggest";

interface Completion extends Suggestion {
  apply?: string;
}

/** Cursor says what is being typed: a key of the object at path, or the value there. */
interface Cursor {
  text: string;
  path: Path;
  atKey: boolean;
  /** typed is the key or the string so far. */
  typed: string;
}

function jsonCursor(text: string, offset: number): Cursor {
  const { path, isAtPropertyKey, previousNode } = getLocation(text, offset);
  const inString = previousNode && text[previousNode.offset] === '"' && offset <= previousNode.offset + previousNode.length;
  const typed = inString ? text.slice(previousNode.offset + 1, offset) : /\w*$/.exec(text.slice(lineStart(text, offset), offset))?.[0] ?? "";
  return { text, path: isAtPropertyKey ? path.slice(0, -1) : path, atKey: isAtPropertyKey, typed };
}

/** yamlCursor puts a mark at the cursor, and a colon after a lone word, so that the half-typed line parses. */
function yamlCursor(whole: string, offset: number): Cursor {
  const mark = "_cursor_";
  const lone = /^\s*\w*$/.test(whole.slice(lineStart(whole, offset), offset)) && /^[ \t]*(\r?\n|$)/.test(whole.slice(offset));
  const text = `${whole.slice(0, offset)}${mark}${lone ? ":" : ""}${whole.slice(offset)}`;
  const { root } = parse(text, "yaml");
  const path = pathAt(root, offset);
  const key = String(path.at(-1));
  const value = path.reduce<typeof root | undefined>((tree, step) => tree?.members.find(({ key }) => key === step)?.value, root);
  const atKey = key.includes(mark);
  return { text, path: atKey ? path.slice(0, -1) : path, atKey, typed: (atKey ? key : value?.text ?? "").split(mark)[0] ?? "" };
}

function slotAt(script: Script, path: Path): Slot | undefined {
  let slot: Slot | undefined = rootSlot(script);
  for (let depth = 0; slot && depth < path.length; depth++) {
    const inner: Slot[] = depth === 1 && slot.form.key === "nodes" ? nodeSlots(script) : innerSlots(slot);
    // One item that stands for a list has the list's path.
    const [only] = inner;
    const within: Slot[] = inner.length === 1 && only?.path === slot.path ? innerSlots(only) : inner;
    slot = within.find((each) => each.path[depth] === path[depth]);
  }
  return slot;
}

/** scalarForm sees through the forms that a bare string can stand for. */
function scalarForm(form: KeyForm): KeyForm {
  const inner = form.shape === "struct" ? bareKey(form, { kind: "string", text: "", members: [] }) : form.item;
  return inner ? scalarForm(inner) : form;
}

export function complete(knowledge: Knowledge, text: string, format: Format, offset: number): { replaces: number; options: Completion[] } {
  const cursor = format === "json" ? jsonCursor(text, offset) : yamlCursor(text, offset);
  const { catalogue } = knowledge;
  const slot = slotAt({ document: parse(cursor.text, format), catalogue }, cursor.path);
  if (!slot) return { replaces: 0, options: [] };
  const quoted = format === "yaml" || text[offset - cursor.typed.length - 1] === '"';
  if (cursor.atKey) {
    const shape = shapeOf(slot);
    const keys = (shape.shape === "list" ? shape.item : shape)?.keys ?? [];
    const free = keys.filter(({ key, shape }) => shape !== "ignored" && (key === cursor.typed || !slot.value?.members.some((member) => member.key === key)));
    const apply = (key: string) => (format === "yaml" ? `${key}: ` : quoted ? key : `"${key}": `);
    return { replaces: cursor.typed.length, options: free.map(({ key, shape, doc }) => ({ label: key, detail: shape, info: doc, apply: apply(key) })) };
  }
  const form = scalarForm(slot.form);
  if (form.shape === "bool") return { replaces: cursor.typed.length, options: [{ label: "true" }, { label: "false" }] };
  const names = cursor.path.length === 3 && form.key === "type" ? catalogue.kinds.map(({ name }) => name) : form.choices;
  const { replaces, options } = suggest(knowledge, { ...form, choices: names }, cursor.path, cursor.typed);
  return { replaces, options: options.map((option) => ({ ...option, apply: quoted ? option.label : JSON.stringify(option.label) })) };
}
