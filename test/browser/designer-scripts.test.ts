// Every script at hand goes through the designer: in the browser, and member by member through its edits.
import { expect } from "@playwright/test";
import { chmodSync, cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { parse as parseYaml } from "yaml";
import { append, applyEdit, type Edit, moveUp, remove, renameKey, replace } from "../../ui/src/designer/text/edit";
import { type Document, formatOf, listValue, objectValue, parse, type Path, stringValue, type Tree } from "../../ui/src/designer/text/tree";
import { box, field, openDesigner, rename, save, state } from "./support/designer";
import { test } from "./support/fixtures";

const examples = join(import.meta.dirname, "../../examples");
const corpus = process.env.RUNNEL_CORPUS;

function scriptsUnder(folder: string): string[] {
  return readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => join(folder, name))
    .filter((path) => /\.(json|ya?ml)$/.test(path) && !/[/\\]\./.test(relative(folder, path)) && /"(nodes|queries)"\s*:|^(nodes|queries):/m.test(readFileSync(path, "utf8")));
}

const scripts = [...scriptsUnder(examples), ...(corpus ? scriptsUnder(join(corpus, "scripts")) : [])];
const nameOf = (path: string) => `${basename(dirname(path))}/${basename(path)}`;

test("the corpus is at hand", () => {
  test.skip(!corpus, "RUNNEL_CORPUS is not set");
  expect(scripts.length).toBeGreaterThan(scriptsUnder(examples).length);
});

for (const path of scripts) {
  test(`${nameOf(path)} opens, and saves with no change but the one made`, async ({ page, project }) => {
    const [name, original] = [basename(path), readFileSync(path, "utf8")];
    cpSync(dirname(path), project.folder, { recursive: true, filter: (source) => !/^(\.runnel|expected|out)$/.test(basename(source)) });
    // Copies of a read-only corpus are read-only too, and only root could change or remove them.
    for (const copy of readdirSync(project.folder, { recursive: true, encoding: "utf8" })) chmodSync(join(project.folder, copy), 0o700);
    const nodes = Object.keys((parseYaml(original, { uniqueKeys: false }) as { nodes?: object }).nodes ?? {});
    await openDesigner(page, project, name, "admin");
    if (existsSync(join(project.folder, "params.json"))) await field(page, "Parameters file").selectOption("params.json");
    await expect(page.locator(".graph-box")).toHaveCount(nodes.length);
    for (const node of nodes) {
      await box(page, node).dispatchEvent("click");
      await expect(field(page, "Name of the node")).toHaveValue(node);
    }
    await save(page);
    expect(project.read(name)).toBe(original);

    // A save of changed text, and back again, really writes the file.
    const [first] = nodes;
    if (first === undefined) return;
    const verdict = await state(page).locator(".badge").last().textContent();
    await box(page, first).dispatchEvent("click");
    await rename(page, "renamed_here");
    await expect(state(page).locator(".badge").last()).toHaveText(verdict ?? "");
    await save(page);
    expect(project.read(name)).not.toBe(original);
    expect(project.read(name).replaceAll("renamed_here", first)).toBe(original);
    await rename(page, first);
    await save(page);
    expect(project.read(name)).toBe(original);
  });
}

const awkward = {
  "awkward.yaml": `---\n# Top.\nnodes:\n    a: # Why.\n        r:\n        - x # First.\n        -   k: 1\n            m: 1.10\n        - - deep\n        -\n        empty:\n        text: |\n            two\n            lines\n        'quoted key': {a: [1, 2,], b: {}, }\n        folded: >-\n            one\n            line\n    b: {r: a,\n        w: {}}\n# End.`,
  "windows.yaml": "\uFEFFnodes:\r\n  a:\r\n    r: [x, y] # Both.\r\n\r\n  b:\r\n    r: a\r\n    checks:\r\n      - one\r\n      - two\r\n",
  "windows.json": '\uFEFF{\r\n\t"nodes": {\r\n\t\t"a": {"r": ["x", "y"], "n": 12345678901234567890.10},\r\n\t\t"b": {\r\n\t\t\t"r": "\\u007ba}"\r\n\t\t}\r\n\t}\r\n}',
  "dense.json": '{"nodes":{"a":{"r":[],"w":{"2":1,"1":2}}}}',
};

/** Meaning is what the yaml package reads, with the order of keys. JSON is YAML too, once its tabs are spaces. */
type Meaning = Map<unknown, Meaning> | Meaning[] | string;
const meaningOf = (text: string) => parseYaml(text.replaceAll("\t", " "), { mapAsMap: true, uniqueKeys: false }) as Meaning;
const spelled = (meaning: Meaning) => JSON.stringify(meaning, (_, value: unknown) => (value instanceof Map ? { pairs: [...value] } : value));
const entriesOf = (meaning: Meaning) => [...(meaning as Map<unknown, Meaning>).entries()];

/** changed returns a meaning in which the members of the collection at a path are others. */
function changed(meaning: Meaning, [step, ...rest]: Path, change: (members: [unknown, Meaning][]) => [unknown, Meaning][]): Meaning {
  const members = step === undefined ? change(entriesOf(meaning)) : entriesOf(meaning).map(([key, value]): [unknown, Meaning] => [key, String(key) === String(step) ? changed(value, rest, change) : value]);
  return meaning instanceof Map ? new Map(members) : members.map(([, value]) => value);
}

const strings = ["plain", "", "a: b, {c} #d", "007", "true", "null", "- x", "it's \"so\"\n", " !r.x ? 'a' : 'b'", "1e3", "*star", "é😀"];
const large = { value: objectValue(["k", listValue(strings.map(stringValue))], ["on", objectValue()]), meaning: new Map<unknown, Meaning>([["k", strings], ["on", new Map()]]) };
const samples = [large, ...strings.map((text) => ({ value: stringValue(text), meaning: text }))];

/** editsOf lists, for each member below a tree, every sort of edit and what it must mean. */
function* editsOf(document: Document, meaning: Meaning, tree: Tree, path: Path): Generator<{ what: string; edit: () => Edit; wanted: () => Meaning }> {
  const expecting = (what: string, edit: () => Edit, change: Parameters<typeof changed>[2]) => ({ what: `${what} in ${path.join(".")}`, edit, wanted: () => changed(meaning, path, change) });
  if (new Set(tree.members.map(({ key }) => key)).size < tree.members.length) return;
  for (const [index, { key, value }] of tree.members.entries()) {
    const here = [...path, key];
    for (const sample of [large, samples[value.start % samples.length] ?? large]) {
      yield expecting(`replace ${key}`, () => replace(document, here, sample.value), (members) => members.with(index, [key, sample.meaning]));
    }
    if (path.length > 0) yield expecting(`remove ${key}`, () => remove(document, here), (members) => members.toSpliced(index, 1));
    if (index > 0) yield expecting(`move ${key}`, () => moveUp(document, here), (members) => members.toSpliced(index - 1, 2, ...members.slice(index - 1, index + 1).toReversed()));
    if (tree.kind === "object") yield expecting(`rename ${key}`, () => renameKey(document, here, "1: a"), (members) => members.map(([name, value], at) => [at === index ? "1: a" : name, value]));
    yield* editsOf(document, meaning, value, here);
  }
  if (tree.kind === "object" || tree.kind === "list") {
    yield expecting("append", () => append(document, path, tree.kind === "list" ? tree.members.length : "new", large.value), (members) => [...members, ["new", large.meaning]]);
  }
}

test("every edit means just what it should, in any layout", () => {
  const mostOfEach = 20;
  const texts = [...Object.entries(awkward), ...scripts.map((path) => [nameOf(path), readFileSync(path, "utf8")] as const)];
  for (const [name, text] of texts) {
    const document = parse(text, formatOf(name));
    expect(document.broken, name).toBe(false);
    const edits = [...editsOf(document, meaningOf(text), document.root, [])];
    const stride = name in awkward ? 1 : Math.ceil(edits.length / mostOfEach);
    for (const { what, edit, wanted } of edits.filter((_, index) => index % stride === 0)) {
      const edited = applyEdit(document, edit()).text;
      expect(spelled(meaningOf(edited)), `${name}: ${what}\n${edited}`).toBe(spelled(wanted()));
      if (text.includes("\r\n")) expect(edited, `${name}: ${what}`).not.toMatch(/[^\r]\n/);
    }
  }
});
