import "./charts.css";
import { Loaded } from "../components/Loaded";
import { Value } from "../table/Value";
import { count, plural } from "../text/format";
import { Bars } from "./Bars";
import type { ChartProps } from "./drawings";
import { type Cells, chance, numberOf, useRecords } from "./records";

const mostClasses = 16;
const inOrder = new Intl.Collator("en-US", { numeric: true });

const total = (rows: Cells[]) => rows.reduce((sum, row) => sum + numberOf(row.count), 0);

export default function Confusion({ table }: ChartProps) {
  return (
    <Loaded query={useRecords(table)}>
      {(rows) => {
        const classes = [...new Set(rows.flatMap(({ actual, predicted }) => [actual, predicted]))].sort((a, b) => inOrder.compare(a ?? "", b ?? ""));
        const right = total(rows.filter(({ actual, predicted }) => actual === predicted));
        const fits = classes.length <= mostClasses;
        return (
          <>
            <p className="padded quiet">
              {count(right)} of {plural(total(rows), "row")} were predicted rightly.{" "}
              {fits ? "Each share is of the actual class." : `${count(classes.length)} classes are too many for a matrix, so these are the mistakes, commonest first.`}
            </p>
            {fits ? <Matrix classes={classes} rows={rows} /> : <Mistakes rows={rows} />}
          </>
        );
      }}
    </Loaded>
  );
}

function Matrix({ classes, rows }: { classes: Cells[string][]; rows: Cells[] }) {
  return (
    <div className="table-frame matrix" tabIndex={0}>
      <table aria-label="Confusion matrix">
        <thead>
          <tr><td /><th scope="colgroup" colSpan={classes.length}>Predicted</th></tr>
          <tr><th scope="col">Actual</th>{classes.map((name, index) => <th key={index} scope="col" className="mono text"><Value text={name} /></th>)}</tr>
        </thead>
        <tbody>
          {classes.map((actual, line) => {
            const own = rows.filter((row) => row.actual === actual);
            return (
              <tr key={line}>
                <th scope="row" className="mono"><Value text={actual} /></th>
                {classes.map((predicted, index) => {
                  const found = total(own.filter((row) => row.predicted === predicted));
                  const share = found && found / total(own);
                  const background = `color-mix(in srgb, var(--fill) ${found && 6 + 34 * share}%, var(--sunken))`;
                  return (
                    <td key={index} data-tone={index === line ? "accent" : "warn"} style={{ background }}>
                      <strong>{count(found)}</strong> <span className="small">{chance(share)}</span>
                    </td>
                  );
                })}
              </tr>
            );
          })}
        </tbody>
      </table>
    </div>
  );
}

function Mistakes({ rows }: { rows: Cells[] }) {
  const bars = rows.filter(({ actual, predicted }) => actual !== predicted).map((row) => ({
    cells: [<Value text={row.actual} />, <Value text={row.predicted} />], value: numberOf(row.count), figures: [count(numberOf(row.count))],
  }));
  return <Bars label="Mistakes" headings={["Actual", "Predicted"]} measure="How often" figures={["Rows"]} rows={bars.sort((a, b) => b.value - a.value)} />;
}
