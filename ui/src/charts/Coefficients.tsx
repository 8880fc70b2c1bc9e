import { useState } from "react";
import { Value } from "../table/Value";
import { Bars } from "./Bars";
import type { ChartProps } from "./drawings";
import { Model } from "./Model";
import { type Cells, numberOf, rounded } from "./records";

export default function Coefficients({ table }: ChartProps) {
  return <Model table={table} parts={["intercept", "coefficient"]}>{(rows) => <OfClass rows={rows} />}</Model>;
}

const figure = (text: Cells[string]) => <span title={text ?? undefined}>{rounded(numberOf(text))}</span>;

function OfClass({ rows }: { rows: Cells[] }) {
  const classes = [...new Set(rows.flatMap((row) => row.class ?? []))];
  const [chosen, setChosen] = useState(classes[0]);
  const own = rows.filter((row) => (row.class ?? undefined) === chosen);
  const intercept = own.find(({ part }) => part === "intercept");
  const bars = own.filter(({ part }) => part === "coefficient").map(({ name, category, value, scaled }) => ({
    cells: [<>{name}{typeof category === "string" && <> <span className="quiet">is</span> <Value text={category} /></>}</>],
    value: numberOf(scaled),
    figures: [figure(scaled), figure(value)],
  }));
  return (
    <>
      <div className="row padded quiet">
        <p className="grow">
          What each feature adds to {chosen === undefined ? "the prediction" : <>the log odds of <code className="text"><Value text={chosen} /></code></>}, strongest first.
          {intercept && <> The intercept is {figure(intercept.value)}, or {figure(intercept.scaled)} scaled.</>}
        </p>
        {classes.length > 1 && (
          <select aria-label="Class" className="text" value={chosen} onChange={({ target }) => setChosen(target.value)}>
            {classes.map((name) => <option key={name} value={name}>{name}</option>)}
          </select>
        )}
      </div>
      <Bars
        key={chosen} label="Coefficients" headings={["Feature"]} measure="Lowers or raises" figures={["Scaled", "In its own units"]}
        rows={bars.sort((a, b) => Math.abs(b.value) - Math.abs(a.value))}
      />
    </>
  );
}
