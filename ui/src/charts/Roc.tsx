import { Loaded } from "../components/Loaded";
import type { ChartProps } from "./drawings";
import { Figure } from "./Figure";
import { Plot } from "./Plot";
import { type Cells, chance, numberOf, useRecords } from "./records";

export default function Roc({ table }: ChartProps) {
  return <Loaded query={useRecords(table)}>{(rows) => <Curve rows={rows} />}</Loaded>;
}

function Curve({ rows }: { rows: Cells[] }) {
  const points = rows
    .map((row) => ({ threshold: row.threshold, wrong: numberOf(row.false_positive_rate), found: numberOf(row.true_positive_rate) }))
    .filter(({ wrong, found }) => Number.isFinite(wrong + found))
    .sort((a, b) => a.wrong - b.wrong || a.found - b.found);
  const modest = points.findLast(({ wrong }) => wrong <= 0.1);
  if (!modest) return <p className="padded quiet">There is no curve: it takes rows of both classes.</p>;
  const caption = `It finds ${chance(modest.found)} of the positives while flagging ${chance(modest.wrong)} of the negatives. The dashed line is guessing.`;
  return (
    <Figure label="ROC curve" caption={caption} columns={["threshold", "false_positive_rate", "true_positive_rate"]} rows={rows}>
      <Plot label="ROC curve" across={{ label: "False positive rate", domain: [0, 1] }} up={{ label: "True positive rate", domain: [0, 1] }}>
        {(x, y) => {
          const line = points.map(({ wrong, found }) => `${x(wrong)},${y(found)}`).join(" ");
          return (
            <>
              <polygon className="area" points={`${line} ${x(1)},${y(0)}`} />
              <line className="guide" x1={x(0)} y1={y(0)} x2={x(1)} y2={y(1)} />
              <polyline className="curve" points={line} />
              {points.map(({ threshold, wrong, found }, index) => (
                <circle key={index} className="hint" cx={x(wrong)} cy={y(found)} r={4}>
                  <title>{`${threshold ? `From ${threshold}: ` : ""}${chance(found)} of positives, ${chance(wrong)} of negatives`}</title>
                </circle>
              ))}
            </>
          );
        }}
      </Plot>
    </Figure>
  );
}
