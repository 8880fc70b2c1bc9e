/** Every change is a few splices of the text, so all else keeps its bytes: order, layout, comments and numbers. */
import { type Place, spell, spellAfterKey, spellMember, spellString } from "./spell";
import { type Branch, type Document, lineStart, parse, type Path, type Tree, type Value } from "./tree";

interface Splice {
  start: number;
  end: number;
  text: string;
}

/** Edit is splices of one document, which do not overlap. */
export type Edit = Splice[];

/** applyEdit returns the changed document. It throws rather than break one, as removing a YAML anchor's line might. */
export function applyEdit(document: Document, edit: Edit): Document {
  const lineBreak = document.text.includes("\r\n") ? "\r\n" : "\n";
  const text = edit.toSorted((a, b) => b.start - a.start)
    .reduce((text, splice) => text.slice(0, splice.start) + splice.text.replaceAll("\n", lineBreak) + text.slice(splice.end), document.text);
  const changed = parse(text, document.format);
  if (changed.broken) throw new Error("That change cannot be made from here. Make it in the text.");
  return changed;
}

/** locate returns the member at a path, which must exist, and the collection that holds it. */
function locate({ root }: Document, path: Path): { parent: Tree; branch: Branch } {
  let [parent, branch]: [Tree, Branch | undefined] = [root, undefined];
  for (const step of path) {
    parent = branch?.value ?? root;
    branch = parent.members.find(({ key }) => key === step);
    if (!branch) break;
  }
  if (!branch) throw new Error(`The script has no ${path.join(".")}.`);
  return { parent, branch };
}

const before = (text: string, offset: number) => text.slice(lineStart(text, offset), offset).replace("\uFEFF", "");
const startsLine = (text: string, offset: number) => before(text, offset).trim() === "";
const lineEnd = (text: string, offset: number) => offset + text.slice(offset).search(/\r?\n|$/);

function placeOf({ text, format }: Document, parent: Tree, branch: Branch, depth: number): Place {
  const lead = before(text, branch.start);
  const indent = parent.block ? " ".repeat(lead.length) : /^\s*/.exec(lead)?.[0] ?? "";
  return { format, indent, step: /\n([ \t]+)[^\s#]/.exec(text)?.[1] ?? "  ", block: parent.block, depth };
}

export function replace(document: Document, path: Path, value: Value): Edit {
  const { parent, branch } = locate(document, path);
  const place = placeOf(document, parent, branch, path.length);
  const { start, end, block } = branch.value;
  const text = spell(value, place);
  if (start < end && !block && !text.startsWith("\n")) return [{ start, end, text }];
  return [{ start: branch.keyEnd, end, text: (parent.kind === "object" ? ":" : "") + spellAfterKey(value, place) }];
}

/** append adds a last member to the object or list at a path. */
export function append(document: Document, path: Path, key: string | number, value: Value): Edit {
  const { text, root } = document;
  const parent = path.length > 0 ? locate(document, path).branch.value : root;
  const last = parent.members.at(-1);
  if (!last) {
    const filled = { ...parent, members: [{ key, value }] };
    if (path.length > 0) return replace(document, path, filled);
    return [{ start: root.start, end: root.end, text: spell(filled, { format: document.format, indent: "", step: "  ", block: false, depth: 0 }) }];
  }
  const place = placeOf(document, parent, last, path.length + 1);
  const member = spellMember(key, value, place);
  const spaced = /\n\s*\n$/.test(text.slice(parent.members.at(-2)?.value.end ?? last.start, lineStart(text, last.start)));
  const newLine = `${spaced ? "\n\n" : "\n"}${place.indent}${member}`;
  if (parent.block) return [{ start: lineEnd(text, last.value.end), end: lineEnd(text, last.value.end), text: newLine }];
  return [{ start: last.value.end, end: last.value.end, text: `,${startsLine(text, last.start) ? newLine : ` ${member}`}` }];
}

export function remove(document: Document, path: Path): Edit {
  const { text } = document;
  const { parent, branch } = locate(document, path);
  const index = parent.members.indexOf(branch);
  const [previous, next] = [parent.members[index - 1], parent.members[index + 1]];
  if (!previous && !next && path.length > 1) return replace(document, path.slice(0, -1), { ...parent, members: [] });
  if (parent.block && startsLine(text, branch.start)) {
    const start = lineStart(text, branch.start);
    const end = lineEnd(text, branch.value.end);
    // Of the blank lines on both sides, one is enough.
    const blank = /\n\r?\n$/.exec(text.slice(0, start))?.[0].length ?? 1;
    const spare = /^\r?\n(\r?\n|$)|^$/.test(text.slice(end)) ? blank - 1 : 0;
    return [{ start: start - spare, end: end + (/^\r?\n/.exec(text.slice(end, end + 2))?.[0].length ?? 0), text: "" }];
  }
  return [{ start: next || !previous ? branch.start : previous.value.end, end: next?.start ?? branch.value.end, text: "" }];
}

export function renameKey(document: Document, path: Path, name: string): Edit {
  const { parent, branch } = locate(document, path);
  return [{ start: branch.start, end: branch.keyEnd, text: spellString(name, placeOf(document, parent, branch, path.length)) }];
}

/** moveUp exchanges a member with the one before it. */
export function moveUp(document: Document, path: Path): Edit {
  const { parent, branch } = locate(document, path);
  const previous = parent.members[parent.members.indexOf(branch) - 1];
  if (!previous) return [];
  // A comment at the end of a line goes with it.
  const span = ({ start, value }: Branch) => ({ start, end: parent.block ? lineEnd(document.text, value.end) : value.end });
  const textOf = (member: Branch) => document.text.slice(member.start, span(member).end).replaceAll("\r\n", "\n");
  return [{ ...span(previous), text: textOf(branch) }, { ...span(branch), text: textOf(previous) }];
}
