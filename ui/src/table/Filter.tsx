import { ListFilter } from "lucide-react";
import { useId, useState } from "react";
import type { Field, Mistake } from "../api/schema";
import { Button } from "../components/Button";
import { Callout } from "../components/Callout";
import { capitalized } from "../text/format";
import { isNumeric } from "./Value";

interface Props {
  applied: string;
  columns: Field[];
  invalid: boolean;
  onApply: (expression: string) => void;
}

/** Filter takes an expression, and completes the name of a column at its end. */
export function Filter({ applied, columns, invalid, onApply }: Props) {
  const [text, setText] = useState(applied);
  const list = useId();
  const stem = /^(.*\br\.)\w*$/.exec(text)?.[1];
  const example = columns.find(({ type }) => isNumeric(type));
  return (
    <form className="row grow filter" role="search" action={() => onApply(text.trim())}>
      <input
        className="grow mono" aria-label="Filter" aria-invalid={invalid} list={list} autoComplete="off" spellCheck={false} autoFocus={applied !== ""}
        placeholder={`Filter by an expression${example ? `, such as r.${example.name} > 100` : " on the row r"}`}
        value={text} onChange={(event) => setText(event.target.value)}
      />
      <datalist id={list}>{stem && columns.map(({ name, type }) => <option key={name} value={stem + name} label={type} />)}</datalist>
      <Button type="submit" icon={ListFilter}>Apply</Button>
      {applied && <Button className="bare" onClick={() => onApply("")}>Clear</Button>}
    </form>
  );
}

export function Mistakes({ expression, mistakes }: { expression: string; mistakes: Mistake[] }) {
  const bytes = new TextEncoder().encode(expression);
  const slice = (from: number, to?: number) => new TextDecoder().decode(bytes.slice(from, to));
  return (
    <div className="padded stack">
      {mistakes.map(({ offset, length, message, hint }) => (
        <Callout key={offset} tone="bad" title={capitalized(message)}>
          <pre>{slice(0, offset)}<mark>{slice(offset, offset + length)}</mark>{slice(offset + length)}</pre>
          {hint && <p>{capitalized(hint)}</p>}
        </Callout>
      ))}
    </div>
  );
}
