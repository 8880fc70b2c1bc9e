import { type ReactNode, useState } from "react";
import { api, frozen } from "../api/client";
import { Badge } from "../components/Badge";
import { Loaded } from "../components/Loaded";
import { Pager } from "../components/Pager";
import { Value } from "../table/Value";
import { Bars } from "./Bars";
import { type ChartProps, comparedFields } from "./drawings";
import { type Cells, chance, numberOf, recordsOf } from "./records";

const pageSize = 10;

/** Pairs lists scored pairs a page at a time, and explains the one that is chosen. */
export default function Pairs({ table }: ChartProps) {
  const [position, setPosition] = useState(0);
  const from = position - (position % pageSize);
  const params = { path: table, query: { from, limit: pageSize } };
  const query = api.useQuery("get", "/api/keyspaces/{keyspace}/runs/{run}/tables/{table}/rows", { params }, { ...frozen, placeholderData: (last) => last });
  return (
    <Loaded query={query}>
      {(page) => {
        const pairs = recordsOf(page);
        const chosen = pairs[position - from];
        return (
          <>
            <div className="explainer">
              <ul aria-label="Pairs">
                {pairs.map((pair, index) => (
                  <li key={index}>
                    <button type="button" className="row" aria-pressed={pair === chosen} onClick={() => setPosition(from + index)}>
                      <span className="grow clip">{pair.left_id} · {pair.right_id}</span>
                      <span className="number quiet small">{chance(numberOf(pair.probability))}</span>
                    </button>
                  </li>
                ))}
              </ul>
              {chosen && <Explanation pair={chosen} fields={comparedFields(page.columns)} />}
            </div>
            <Pager offset={from} size={pageSize} total={page.total} onChange={setPosition} />
          </>
        );
      }}
    </Loaded>
  );
}

function Explanation({ pair, fields }: { pair: Cells; fields: string[] }) {
  const bar = (name: string, weight: number, ...cells: ReactNode[]) => ({
    cells: [<strong>{name}</strong>, ...[0, 1, 2].map((index) => cells[index])], value: weight, figures: [weight.toFixed(3)],
  });
  const parts = fields.map((field) => {
    const values = ["left", "right"].map((side) => <span key={side} className="mono wrap"><Value text={pair[`${field}_${side}`]} /></span>);
    return bar(field, numberOf(pair[`${field}_weight`]), ...values, pair[`${field}_level`]);
  });
  if (pair.household_weight && !fields.includes("household")) parts.push(bar("(household)", numberOf(pair.household_weight)));
  // A pair's weights add up exactly, so what its fields leave over is the prior.
  const weight = numberOf(pair.weight);
  const prior = parts.reduce((rest, { value }) => rest - value, weight);
  const match = pair.match === "true";
  return (
    <div>
      <div className="row wraps padded" role="status">
        <Badge tone={match ? "good" : "plain"}>{match ? "Match" : "No match"}{pair.decided === "true" && ", decided by a person"}</Badge>
        <span className="quiet">The weights add up to {pair.weight}, which is a probability of {chance(numberOf(pair.probability))}.</span>
      </div>
      <Bars
        label="The pair's score" headings={["Field", pair.left_id ?? "Left", pair.right_id ?? "Right", "Level"]} measure="Against or for" figures={["Weight"]}
        rows={[bar("(prior)", prior), ...parts, bar("Total", weight)]}
      />
    </div>
  );
}
