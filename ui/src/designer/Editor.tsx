import { acceptCompletion, autocompletion, closeBrackets, type CompletionContext } from "@codemirror/autocomplete";
import { defaultKeymap } from "@codemirror/commands";
import { json } from "@codemirror/lang-json";
import { yaml } from "@codemirror/lang-yaml";
import { bracketMatching, HighlightStyle, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { Transaction } from "@codemirror/state";
import { EditorView, highlightActiveLine, keymap, lineNumbers, type ViewUpdate } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { useEffect, useEffectEvent, useRef } from "react";
import { useBench } from "./context";
import { complete } from "./script/complete";
import { offsets, parse, pathAt, valueAt } from "./text/tree";

const colours = HighlightStyle.define([
  { tag: [tags.propertyName, tags.definition(tags.propertyName)], color: "var(--accent)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--reused)" },
  { tag: tags.comment, color: "var(--quiet)", fontStyle: "italic" },
]);

const surface = { background: "var(--surface)", color: "var(--text)" };
const theme = EditorView.theme({
  "&": { height: "100%", fontSize: "12.5px" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.65", fontVariantLigatures: "none" },
  ".cm-content": { caretColor: "var(--text)" },
  ".cm-gutters": { ...surface, color: "var(--quiet)", border: "none", paddingInline: "8px" },
  ".cm-activeLine": { background: "color-mix(in srgb, var(--text) 4%, transparent)" },
  ".cm-tooltip": { ...surface, border: "1px solid var(--strong-line)", borderRadius: "6px", boxShadow: "var(--shadow)" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": { background: "var(--accent)", color: "var(--on-accent)" },
  ".cm-panels": { ...surface, borderColor: "var(--line)" },
  ".cm-textfield, .cm-button": { ...surface, border: "1px solid var(--strong-line)", borderRadius: "4px" },
});

/** The editor holds lines without their carriage returns. */
const inEditor = (text: string) => text.replaceAll("\r\n", "\n");

/** difference is the one change that turns a text into another. */
function difference(old: string, text: string) {
  let [from, tail] = [0, 0];
  const shorter = Math.min(old.length, text.length);
  while (from < shorter && old[from] === text[from]) from++;
  while (tail < shorter - from && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
  return { from, to: old.length - tail, insert: text.slice(from, text.length - tail) };
}

/** Editor shows the script's text. It has no history of its own: undo is the draft's. */
export default function Editor() {
  const { draft, knowledge, checked, selected, select, visit } = useBench();
  const { text, format } = draft.document;
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(undefined);

  const onUpdate = useEffectEvent(({ docChanged, selectionSet, state, transactions }: ViewUpdate) => {
    if (transactions.every((each) => each.annotation(Transaction.remote))) return;
    if (docChanged) draft.setText(state.doc.toJSON().join(text.includes("\r\n") ? "\r\n" : "\n"), "text");
    else if (selectionSet && !draft.document.broken) {
      // Between nodes, the last one stays selected.
      const [top, name] = pathAt(parse(state.doc.toString(), format).root, state.selection.main.head);
      if (top !== undefined && top !== "nodes") select();
      else if (name !== undefined && name !== selected?.name) select(String(name));
    }
  });
  const completions = useEffectEvent((context: CompletionContext) => {
    if (!context.explicit && !context.matchBefore(/[\w."]/)) return null;
    const { replaces, options } = complete(knowledge, context.state.doc.toString(), format, context.pos);
    return { from: context.pos - replaces, options };
  });

  useEffect(() => {
    if (!host.current) return;
    // Only in a shadow root does the editor style itself in a way that the content security policy allows.
    const root = host.current.shadowRoot ?? host.current.attachShadow({ mode: "open" });
    const editor = new EditorView({
      root, parent: root,
      extensions: [
        format === "json" ? json() : yaml(), theme, syntaxHighlighting(colours), lineNumbers(), highlightActiveLine(), bracketMatching(), closeBrackets(), indentOnInput(),
        autocompletion({ override: [(context) => completions(context)], icons: false }),
        keymap.of([{ key: "Tab", run: acceptCompletion }, ...defaultKeymap, ...searchKeymap]),
        EditorView.contentAttributes.of({ "aria-label": "Text of the script", tabindex: "0" }), EditorView.updateListener.of((update) => onUpdate(update)),
      ],
    });
    view.current = editor;
    return () => editor.destroy();
  }, [format]);

  useEffect(() => {
    const old = view.current?.state.doc.toString() ?? "";
    if (old === inEditor(text)) return;
    const changes = difference(old, inEditor(text));
    view.current?.dispatch({ changes, selection: { anchor: old ? changes.from + changes.insert.length : 0 }, scrollIntoView: true, annotations: Transaction.remote.of(true) });
  }, [text]);

  const reveal = useEffectEvent(() => {
    if (!view.current || view.current.hasFocus) return;
    const node = valueAt(parse(inEditor(text), format).root, "nodes")?.members.find(({ key }) => key === selected?.name);
    if (node) view.current.dispatch({ selection: { anchor: node.start }, effects: EditorView.scrollIntoView(node.start, { y: "start", yMargin: 40 }), annotations: Transaction.remote.of(true) });
  });
  useEffect(() => reveal(), [visit]);

  useEffect(() => {
    const editor = view.current;
    if (!editor || !checked || inEditor(checked.text) !== editor.state.doc.toString()) return;
    const shown = inEditor(checked.text);
    const offsetOf = offsets(shown);
    editor.dispatch(setDiagnostics(editor.state, checked.mistakes.filter(({ line }) => line > 0).map(({ line, column, warning, message, hint }) => {
      const from = Math.min(offsetOf(line, column), shown.length);
      const word = /^(?:"[^"\n]*"|[\w.]+|\S)?/.exec(shown.slice(from, from + 200))?.[0] ?? "";
      return { from, to: from + word.length, severity: warning ? "warning" : "error", message: hint ? `${message}\n${hint}` : message };
    })));
  }, [checked]);

  return <div className="card editor" ref={host} />;
}
