import { Loaded } from "../components/Loaded";
import { plural } from "../text/format";
import type { ChartProps } from "./drawings";
import { Figure } from "./Figure";
import { Plot } from "./Plot";
import { type Cells, numberOf, rounded, useRecords } from "./records";

export default function Residuals({ table }: ChartProps) {
  return <Loaded query={useRecords(table)}>{(rows) => <Scatter rows={rows} />}</Loaded>;
}

function Scatter({ rows }: { rows: Cells[] }) {
  const points = rows
    .map((row) => ({ row, predicted: numberOf(row.predicted), residual: numberOf(row.residual) }))
    .filter(({ predicted, residual }) => Number.isFinite(predicted + residual));
  if (points.length === 0) return <p className="padded quiet">No row has a residual.</p>;
  const [predictions, residuals] = [points.map(({ predicted }) => predicted), points.map(({ residual }) => residual)];
  const [least, most] = [Math.min(...residuals), Math.max(...residuals)];
  const reach = Math.max(-least, most) || 1;
  const caption = `Actual less predicted runs from ${rounded(least)} to ${rounded(most)} in the ${plural(points.length, "row")} drawn. A good fit leaves no pattern.`;
  return (
    <Figure label="Residuals" caption={caption} columns={["actual", "predicted", "residual"]} rows={rows}>
      <Plot
        label="Residuals by predicted value"
        across={{ label: "Predicted", domain: [Math.min(...predictions), Math.max(...predictions)] }} up={{ label: "Residual", domain: [-reach, reach] }}
      >
        {(x, y) => (
          <>
            <line className="guide" x1={x.range()[0]} x2={x.range()[1]} y1={y(0)} y2={y(0)} />
            {points.map(({ row, predicted, residual }, index) => (
              <circle key={index} className="dot" cx={x(predicted)} cy={y(residual)} r={2.5}>
                <title>{`Actual ${row.actual ?? "null"}, predicted ${row.predicted ?? "null"}`}</title>
              </circle>
            ))}
          </>
        )}
      </Plot>
    </Figure>
  );
}
