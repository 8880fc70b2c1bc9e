/** A script's text is parsed into one kind of tree, whether it is JSON or YAML. Scalars stay text, so no digit is lost. */
import { type Node as JsonNode, type ParseError, parseTree } from "jsonc-parser";
import { isAlias, isCollection, isMap, isNode, isPair, isScalar, parseDocument } from "yaml";

export type Format = "json" | "yaml";
export type Path = (string | number)[];

/** Value is something to write. A list's members have their positions as keys. */
export interface Value {
  kind: "object" | "list" | "string" | "number" | "bool" | "null" | "alias";
  text: string;
  members: { key: string | number; value: Value }[];
  /** quoted is a string as it was written between double quotes, where an escaped brace is no parameter. */
  quoted?: string;
}

/** Tree is a value and its place in the text. */
export interface Tree extends Value {
  start: number;
  end: number;
  /** block marks a YAML collection that is laid out by indentation. */
  block: boolean;
  members: Branch[];
}

/** Branch is a member of an object or a list. It starts at its key, or its dash. */
export interface Branch {
  key: string | number;
  start: number;
  keyEnd: number;
  value: Tree;
}

export interface Document {
  text: string;
  format: Format;
  root: Tree;
  /** broken means that the text does not parse as an object. The tree is then a guess, and must not be edited. */
  broken: boolean;
}

export const formatOf = (name: string): Format => (/\.ya?ml$/i.test(name) ? "yaml" : "json");
export const isScalarValue = ({ kind }: Value) => kind !== "object" && kind !== "list";
export const lineStart = (text: string, offset: number) => (offset > 0 ? text.lastIndexOf("\n", offset - 1) + 1 : 0);

export const stringValue = (text: string): Value => ({ kind: "string", text, members: [] });
export const listValue = (items: Value[]): Value => ({ kind: "list", text: "", members: items.map((value, key) => ({ key, value })) });
export const objectValue = (...members: [string, Value][]): Value => ({ kind: "object", text: "", members: members.map(([key, value]) => ({ key, value })) });

/** guessedValue is a number or a bool if the text spells one, and otherwise a string. */
export function guessedValue(text: string): Value {
  const kind = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/.test(text) ? "number" : /^(true|false)$/.test(text) ? "bool" : "string";
  return { kind, text, members: [] };
}

const leaf = (kind: Value["kind"], text: string, start: number, end: number): Tree => ({ kind, text, start, end, block: false, members: [] });

export function parse(text: string, format: Format): Document {
  const { root, faults } = format === "json" ? parseJson(text) : parseYaml(text);
  return { text, format, root, broken: faults > 0 || root.kind !== "object" };
}

function parseJson(text: string) {
  const errors: ParseError[] = [];
  const convert = (node: JsonNode | undefined, at: number): Tree => {
    if (!node) return leaf("null", "", at, at);
    const [start, end] = [node.offset, node.offset + node.length];
    const written = text.slice(start, end);
    if (node.type === "string") return { ...leaf("string", node.value as string, start, end), quoted: written };
    if (!node.children) return leaf(node.type === "boolean" ? "bool" : node.type === "number" ? "number" : "null", written, start, end);
    const members = node.children.map((child, index): Branch => {
      if (node.type === "array") return { key: index, start: child.offset, keyEnd: child.offset, value: convert(child, 0) };
      const key = convert(child.children?.[0], child.offset);
      return { key: key.text, start: key.start, keyEnd: key.end, value: convert(child.children?.[1], key.end) };
    });
    return { ...leaf(node.type === "array" ? "list" : "object", "", start, end), members };
  };
  return { root: convert(parseTree(text.replace(/^\uFEFF/, " "), errors, { disallowComments: true }), 0), faults: errors.length };
}

function parseYaml(text: string) {
  const convert = (node: unknown, at: number): Tree => {
    if (!isNode(node) || !node.range) return leaf("null", "", at, at);
    const start = node.range[0];
    const written = text.slice(start, node.range[1]).trimEnd();
    const end = start + written.length;
    if (isAlias(node)) return leaf("alias", written, start, end);
    if (isScalar(node)) {
      const { value } = node;
      if (typeof value === "string") return { ...leaf("string", value, start, end), quoted: written.startsWith('"') && !written.includes("\n") ? written : undefined };
      return written === "" ? leaf("null", "", at, at) : leaf(value === null ? "null" : typeof value === "boolean" ? "bool" : "number", written, start, end);
    }
    const block = isCollection(node) && !node.flow;
    const members = node.items.map((item, index): Branch => {
      if (isMap(node) && isPair(item)) {
        const key = convert(item.key, start);
        const colon = /^[ \t]*:/.exec(text.slice(key.end, key.end + 100))?.[0] ?? "";
        return { key: key.text, start: key.start, keyEnd: key.end, value: convert(item.value, key.end + colon.length) };
      }
      const itemStart = (isNode(item) ? item.range?.[0] : undefined) ?? start;
      const dash = block ? dashBefore(text, itemStart, start - lineStart(text, start)) : itemStart;
      return { key: index, start: dash, keyEnd: block ? dash + 1 : dash, value: convert(item, dash + 1) };
    });
    return { kind: isMap(node) ? "object" : "list", text: "", start, end: block ? members.at(-1)?.value.end ?? end : end, block, members };
  };
  const { contents, errors } = parseDocument(text, { uniqueKeys: false, prettyErrors: false });
  return { root: convert(contents, 0), faults: errors.length };
}

/** dashBefore finds the dash, in a given column, of the list item that starts at an offset. */
function dashBefore(text: string, offset: number, column: number): number {
  let line = lineStart(text, offset);
  while (line > 0 && (text[line + column] !== "-" || text.slice(line, line + column).includes("#"))) line = lineStart(text, line - 1);
  return line + column;
}

/** branchOf finds a declared key as the loader does: in any case, or by an older spelling. */
export function branchOf(tree: Tree | undefined, key: string, older: string[] = []): Branch | undefined {
  return tree?.kind === "object" ? tree.members.find((branch) => [key, ...older].includes(String(branch.key).toLowerCase())) : undefined;
}

/** valueAt follows declared keys. A null counts as absent. */
export function valueAt(tree: Tree | undefined, ...keys: string[]): Tree | undefined {
  const found = keys.reduce((parent, key) => branchOf(parent, key)?.value, tree);
  return found?.kind === "null" ? undefined : found;
}

/** pathAt returns the keys that lead to the innermost member at an offset. */
export function pathAt(tree: Tree, offset: number): Path {
  const branch = tree.members.findLast(({ start }) => start <= offset);
  return branch && offset <= branch.value.end ? [branch.key, ...pathAt(branch.value, offset)] : [];
}

/** offsets returns a function from the server's lines and columns, which count characters from 1, to offsets. */
export function offsets(text: string): (line: number, column: number) => number {
  const starts = [text.startsWith("\uFEFF") ? 1 : 0, ...Array.from(text.matchAll(/\n/g), ({ index }) => index + 1)];
  return (line, column) => {
    const start = starts[line - 1] ?? text.length;
    return start + Array.from(text.slice(start, Math.min(starts[line] ?? text.length, start + 2 * column))).slice(0, column - 1).join("").length;
  };
}
