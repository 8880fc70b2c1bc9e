import { count } from "../text/format";
import { Bars } from "./Bars";
import type { ChartProps } from "./drawings";
import { Model } from "./Model";
import { chance, numberOf, rounded } from "./records";

export default function Clusters({ table }: ChartProps) {
  return (
    <Model table={table} parts={["cluster"]}>
      {(clusters) => {
        const total = clusters.reduce((sum, { rows }) => sum + numberOf(rows), 0);
        const bars = clusters.map(({ cluster, rows, value: inertia }) => {
          const size = numberOf(rows);
          return { cells: [cluster], value: size, figures: [count(size), chance(size / total), rounded(numberOf(inertia))] };
        });
        return <Bars label="Cluster sizes" headings={["Cluster"]} measure="Size" figures={["Rows", "Share", "Inertia"]} rows={bars} />;
      }}
    </Model>
  );
}
