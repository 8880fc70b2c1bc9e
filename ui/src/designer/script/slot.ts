/** A slot is the place of one declared value, which may be absent, or stand in a short form. */
import type { KeyForm } from "../../api/schema";
import { append, type Edit, remove, replace } from "../text/edit";
import { branchOf, type Document, isScalarValue, listValue, objectValue, type Path, stringValue, type Tree, type Value } from "../text/tree";

export interface Slot {
  document: Document;
  path: Path;
  form: KeyForm;
  value?: Tree;
  /** set returns the edit that gives it a value or, without one, clears it. */
  set: (value?: Value) => Edit;
}

export const anything: KeyForm = { key: "", shape: "any" };

/** emptyValue is what stands in a slot that is yet to be filled in. */
export function emptyValue(form: KeyForm): Value {
  if (form.shape === "list" || (form.shape === "any" && form.holds === "column" && form.key !== "")) return listValue([]);
  const short = form.keys?.find((key) => key.short && key.shape === "string");
  return form.shape === "map" || (form.shape === "struct" && !short) ? objectValue() : stringValue("");
}

/** kept makes a slot that is emptied, and never removed. */
export const kept = (slot: Slot): Slot => ({ ...slot, set: (value) => slot.set(value ?? emptyValue(slot.form)) });

/** bareKey returns the key of a struct that a value which is no object stands for. */
export function bareKey({ keys = [] }: KeyForm, value: Value): KeyForm | undefined {
  const short = keys.filter((key) => key.short);
  return short.find(({ shape }) => (shape === "list") === (value.kind === "list")) ?? short[0];
}

/** shapeOf returns a slot's form as its value has it, which may be another way to say the same, or a mistake. */
export function shapeOf({ form, value }: Pick<Slot, "form" | "value">): KeyForm {
  const kind = (value ?? emptyValue(form)).kind;
  const free = { ...anything, holds: form.holds };
  switch (true) {
    case form.shape === "struct" && (!value || kind === "object" || bareKey(form, value) !== undefined):
    case form.shape === "map" && kind === "object":
    case form.shape === "list" && (kind === "list" || form.single === true):
      return form;
    case form.keyed !== undefined && kind === "object":
      return { ...form, shape: "map", item: form.item && { ...form.item, keys: form.item.keys?.filter(({ key }) => key !== form.keyed) } };
    case kind === "object" || kind === "list":
      return { ...form, shape: kind === "list" ? "list" : "map", item: free };
    default:
      return ["string", "bool", "int"].includes(form.shape) ? form : { ...form, shape: "any" };
  }
}

function memberSlot(parent: Slot, key: string | number, value: Tree, form: KeyForm): Slot {
  const { document } = parent;
  const path = [...parent.path, key];
  return { document, path, form, value: value.kind === "null" ? undefined : value, set: (next) => (next ? replace(document, path, next) : without(parent, path)) };
}

/** without removes a member and, if that was the last, clears its parent. */
export const without = (parent: Slot, path: Path) => (parent.value?.members.length === 1 || path === parent.path ? parent.set() : remove(parent.document, path));

/** keySlot returns the slot of a struct's key. */
function keySlot(parent: Slot, form: KeyForm): Slot {
  const { document, value } = parent;
  const branch = branchOf(value, form.key, form.older);
  if (branch) return memberSlot(parent, branch.key, branch.value, form);
  const bare = value && value.kind !== "object" ? bareKey(parent.form, value) : undefined;
  const wrap = (next: Value) => (form.short && next.kind !== "object" ? next : objectValue([form.key, next]));
  if (bare?.key === form.key) return { ...parent, form, set: (next) => parent.set(next && wrap(next)) };
  const set = (next?: Value) => {
    if (!next) return [];
    if (value?.kind === "alias") throw new Error("This value is a YAML alias. Change it in the text.");
    if (value?.kind === "object") return append(document, parent.path, form.key, next);
    const blank = !value || (isScalarValue(value) && value.text === "");
    return parent.set(bare && !blank ? objectValue([bare.key, value], [form.key, next]) : wrap(next));
  };
  return { document, path: [...parent.path, form.key], form, set };
}

/** itemSlots returns the slots of a list's items or a map's values. */
export function itemSlots(slot: Slot): Slot[] {
  const { shape, item = anything } = shapeOf(slot);
  const { value } = slot;
  if (value && shape === "list" && value.kind !== "list") return [kept({ ...slot, form: item })];
  return value?.members.map(({ key, value }) => kept(memberSlot(slot, key, value, item))) ?? [];
}

/** addItem appends to a list or, given a name, a map. */
export function addItem(slot: Slot, item: Value, name?: string): Edit {
  const { value } = slot;
  if (value?.kind === (name === undefined ? "list" : "object")) return append(slot.document, slot.path, name ?? value.members.length, item);
  return slot.set(name === undefined ? listValue(value ? [value, item] : [item]) : objectValue([name, item]));
}

/** keySlots returns a slot for each key of a struct, and then for those that it has but does not declare. */
export function keySlots(slot: Slot): Slot[] {
  const declared = (slot.form.keys ?? []).map((form) => keySlot(slot, form));
  const taken = new Set(declared.map(({ path }) => path[slot.path.length]));
  const others = slot.value?.kind === "object" ? slot.value.members.filter(({ key }) => !taken.has(key)) : [];
  return [...declared, ...others.map(({ key, value }) => memberSlot(slot, key, value, { ...anything, key: String(key) }))];
}

export function innerSlots(slot: Slot): Slot[] {
  const { shape } = shapeOf(slot);
  return shape === "struct" ? keySlots(slot) : shape === "list" || shape === "map" ? itemSlots(slot) : [];
}

/** stringSlots returns every slot below one that holds a string. */
export function stringSlots(slot: Slot): Slot[] {
  if (!slot.value) return [];
  const inner = innerSlots(slot);
  return inner.length === 0 && slot.value.kind === "string" ? [slot] : inner.flatMap(stringSlots);
}

/** descend follows declared keys. */
export function descend(slot: Slot, keys: string[]): Slot {
  return keys.reduce((parent, name) => keySlot(parent, parent.form.keys?.find(({ key }) => key === name) ?? { ...anything, key: name }), slot);
}

/** freeName returns a name, with a number if that is needed to keep it apart from those taken. */
export function freeName(name: string, taken: unknown[]): string {
  let free = name;
  for (let number = 2; taken.includes(free); number++) free = `${name}_${number}`;
  return free;
}
