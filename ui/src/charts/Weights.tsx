import { Loaded } from "../components/Loaded";
import { Bars } from "./Bars";
import type { ChartProps } from "./drawings";
import { chance, numberOf, useRecords } from "./records";

export default function Weights({ table }: ChartProps) {
  return (
    <Loaded query={useRecords(table)}>
      {(rows) => {
        const bars = rows.map(({ field, level, m, u, weight }, index) => ({
          cells: [<strong className={field === rows[index - 1]?.field ? "unseen" : undefined}>{field}</strong>, level],
          value: numberOf(weight),
          // The prior's m and u are no shares of matches and of other pairs.
          figures: [numberOf(weight).toFixed(3), ...[m, u].map((share) => field !== "(prior)" && chance(numberOf(share)))],
        }));
        return (
          <>
            <p className="padded quiet">What each level of agreement says for a match. Each point of weight doubles the odds.</p>
            <Bars label="Match weights" headings={["Field", "Level"]} measure="Against or for a match" figures={["Weight", "Of matches", "Of other pairs"]} rows={bars} />
          </>
        );
      }}
    </Loaded>
  );
}
