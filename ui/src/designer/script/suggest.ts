/** Completions for a string, from what its key holds and what the server last said of the script. */
import type { Catalogue, DataFile, Field, KeyForm, Outline } from "../../api/schema";
import type { Path } from "../text/tree";

export interface Suggestion {
  label: string;
  detail?: string;
  info?: string;
}

export interface Knowledge {
  catalogue: Catalogue;
  outline?: Outline;
  files: DataFile[];
}

const types = ["string", "int", "decimal2", "float", "bool", "date", "datetime"].flatMap((type) => [type, `${type}?`]);

/** wordFor is the pattern of what a suggestion replaces, at the end of the text before the caret. */
const wordFor = ({ holds }: KeyForm) => (holds === "expression" ? /[\p{L}\d_.]*$/u : holds === "column" ? /[\p{L}\d_]*$/u : /.*$/s);

/** suggest returns what may follow some text in the slot at a path, best first, and how many characters of it each replaces. */
export function suggest(knowledge: Knowledge, form: KeyForm, path: Path, before: string): { replaces: number; options: Suggestion[] } {
  const word = wordFor(form).exec(before)?.[0].toLowerCase() ?? "";
  const inLiteral = form.holds === "expression" && /['"]/.test(before.replace(/'[^']*'|"[^"]*"/g, ""));
  const distinct = [...new Map(candidates(knowledge, form, path).toReversed().map((each) => [each.label, each])).values()].toReversed();
  const found = inLiteral || (form.holds === "expression" && /^[\d.]+$/.test(word)) ? [] : distinct.filter(({ label }) => label.toLowerCase().includes(word));
  const starts = ({ label }: Suggestion) => Number(label.toLowerCase().startsWith(word));
  return { replaces: word.length, options: found.toSorted((a, b) => starts(b) - starts(a)) };
}

function candidates({ catalogue, outline, files }: Knowledge, { holds, choices }: KeyForm, path: Path): Suggestion[] {
  const [, name, part] = path;
  const nodes = new Map(outline?.nodes.map((node) => [node.name, node]));
  const { columns: own = [], aliases = {} } = nodes.get(String(name)) ?? {};
  const inputs = outline?.graph?.edges.filter(({ to, kind }) => to === name && kind === "rows") ?? [];
  const seen: Record<string, Field[]> = { r: nodes.get(inputs[0]?.from ?? "")?.columns ?? [], ...aliases };
  const columns = (fields: Field[] = [], alias?: string) => fields.map(({ name, type }) => ({ label: alias ? `${alias}.${name}` : name, detail: type }));
  const tables = outline?.graph?.nodes.flatMap((node) => (node.table ? [{ ...nodes.get(node.name), node: node.name, table: node.table }] : [])) ?? [];
  const written = own.length > 0 ? own : seen.w ?? seen.r;
  switch (holds) {
    case "table":
      return tables.filter(({ node }) => node !== name).flatMap(({ table, sides = [] }) => [table, ...sides.map((side) => `${table}.${side}`)]).map((label) => ({ label }));
    case "column": {
      if (part === "checks") return columns(written);
      // The values of a lookup's pairs are the columns of l.
      if (part === "l" && path.length > 4 && typeof path.at(-1) === "string") return columns(seen.l);
      return [...columns(seen.r), ...(part === "w" ? columns(written) : [])];
    }
    case "expression": {
      const guards = part === "checks" || part === "when";
      const rows = path.at(-1) === "having" || part === "checks" ? columns(written, "w") : ["r", "l", "p"].flatMap((alias) => columns(seen[alias], alias));
      return [
        ...rows, ...(guards ? tables.flatMap((each) => columns(each.columns, each.table)) : []),
        ...outline?.parameters.map(({ name, type, doc }) => ({ label: `{${name}}`, detail: type, info: doc })) ?? [],
        ...catalogue.functions.map(({ name, doc, signatures }) => ({ label: `${name}(`, detail: signatures[0]?.slice(name.length), info: doc })),
      ];
    }
    case "type":
      return types.map((label) => ({ label }));
    case "file":
      return part === "w" ? [] : files.map(({ url }) => ({ label: url }));
    default:
      return choices?.map((label) => ({ label })) ?? [];
  }
}
