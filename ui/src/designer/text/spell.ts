/** Spelling of new values, in the manner of a script written by hand. */
import { stringify } from "yaml";
import { type Format, isScalarValue, type Value } from "./tree";

/** longestInline is the most characters of a collection that stays on one line. */
const longestInline = 80;

/** Place is where a value goes. */
export interface Place {
  format: Format;
  /** indent is that of the line on which the value's key stands, and step is one more level. */
  indent: string;
  step: string;
  /** block is set in a YAML collection that is laid out by indentation. */
  block: boolean;
  /** depth counts the keys above the value. The nodes, and each node, always get lines of their own. */
  depth: number;
}

export function spellString(text: string, { format, block }: Place): string {
  const risky = block ? /[{\n]/ : /[,[\]{}?:#\n]/;
  const plain = format === "yaml" && !risky.test(text) && stringify(text, { lineWidth: 0 }) === `${text}\n` && !/^[\d.+-][\w.:+-]*$/.test(text);
  return plain ? text : JSON.stringify(text);
}

function inline(value: Value, place: Place): string {
  if (value.kind === "string") return value.quoted?.includes("\\u007b") ? value.quoted : spellString(value.text, place);
  if (isScalarValue(value)) return value.text || "null";
  const inner = { ...place, block: false };
  const members = value.members.map(({ key, value }) => (typeof key === "string" ? `${spellString(key, inner)}: ` : "") + inline(value, inner)).join(", ");
  return value.kind === "list" ? `[${members}]` : `{${members}}`;
}

/** spell returns a value's text. A YAML block starts with a line break. */
export function spell(value: Value, place: Place): string {
  const line = inline(value, place);
  const fits = value.members.length === 0 || (place.depth > 2 && line.length <= longestInline);
  if (fits || (place.format === "yaml" && !place.block)) return line;
  const inner = { ...place, indent: place.indent + place.step, depth: place.depth + 1 };
  const lines = value.members.map(({ key, value }) => `\n${inner.indent}${spellMember(key, value, inner)}`);
  if (place.block) return lines.join("");
  return `${value.kind === "list" ? "[" : "{"}${lines.join(",")}\n${place.indent}${value.kind === "list" ? "]" : "}"}`;
}

/** spellAfterKey returns what follows a colon or a dash. */
export function spellAfterKey(value: Value, place: Place): string {
  const text = spell(value, place);
  return text.startsWith("\n") ? text : ` ${text}`;
}

export function spellMember(key: string | number, value: Value, place: Place): string {
  if (typeof key === "string") return `${spellString(key, place)}:${spellAfterKey(value, place)}`;
  return place.block ? `-${spellAfterKey(value, place)}` : spell(value, place);
}
