import { useId, useState } from "react";
import { useBench } from "../context";
import { shapeOf, type Slot } from "../script/slot";
import { suggest } from "../script/suggest";
import { guessedValue, stringValue } from "../text/tree";
import { Mistakes } from "./Mistakes";
import { TextBox } from "./TextBox";
import { useMistakes } from "./useMistakes";

export interface ControlProps {
  slot: Slot;
  /** label is the keys that lead to it, as in w.having. */
  label: string;
  id?: string;
  helpId?: string;
}

/** Scalar edits a string, a number or a bool. Each may also be a parameter, such as {limit}. */
export function Scalar({ slot, label, id, helpId = "" }: ControlProps) {
  const { draft, knowledge } = useBench();
  const mistakes = useMistakes(slot);
  const mistakesId = useId();
  const form = shapeOf(slot);
  const text = slot.value?.text ?? "";
  const choices = form.shape === "bool" ? ["true", "false"] : form.choices;
  const invalid = mistakes.some(({ warning }) => !warning);
  const describedBy = `${mistakes.length > 0 ? mistakesId : ""} ${helpId}`.trim() || undefined;
  // Where any type will do, a string stays one while it is retyped, lest 2026-09 become the number 2026.10.
  const [typingString, setTypingString] = useState<boolean>();
  const isString = typingString ?? (slot.value?.kind === "string" && /^[^{]/.test(text));
  const valueOf = form.shape === "string" || (form.shape === "any" && isString) ? stringValue : guessedValue;
  function onChange(next: string) {
    setTypingString(isString);
    draft.change(() => slot.set(next === "" ? undefined : valueOf(next)), choices ? undefined : `${slot.path[1] ?? ""} ${label}`);
  }
  return (
    <>
      {choices ? (
        <select id={id} aria-label={label} aria-invalid={invalid} aria-describedby={describedBy} value={text} onChange={({ target }) => onChange(target.value)}>
          <option value="">{form.default ? `Default (${form.default})` : form.required ? "Choose…" : "Default"}</option>
          {[...new Set([...choices, text])].filter(Boolean).map((choice) => <option key={choice}>{choice}</option>)}
        </select>
      ) : (
        <TextBox
          id={id} label={label} value={text} placeholder={form.default ?? form.holds} invalid={invalid} describedBy={describedBy} onChange={onChange}
          onDone={() => setTypingString(undefined)}
          suggest={form.holds ? (before) => suggest(knowledge, form, slot.path, before) : undefined}
        />
      )}
      <Mistakes id={mistakesId} mistakes={mistakes} />
    </>
  );
}
