import { api, frozen } from "../api/client";
import type { ColumnProfile } from "../api/schema";
import { Loaded } from "../components/Loaded";
import { count, plural } from "../text/format";
import { Bars } from "./Bars";
import type { ChartProps } from "./drawings";
import { chance } from "./records";

/** sizesOf lists each size if there are few, and otherwise ranges, of which only the last includes its end. */
function sizesOf({ top = [], histogram }: ColumnProfile) {
  if (!histogram) return top.map(({ value, rows }) => ({ from: Number(value), to: Number(value), rows })).sort((a, b) => a.from - b.from);
  return histogram.map(({ from, to, rows }, index) => ({ from: Number(from), to: Number(to) - (index < histogram.length - 1 ? 1 : 0), rows }));
}

/** Entities draws how many records each entity has. The server counts them, so the table may have any size. */
export default function Entities({ table }: ChartProps) {
  const params = { path: table, query: { columns: ["records"] } };
  const profile = api.useQuery("get", "/api/keyspaces/{keyspace}/runs/{run}/tables/{table}/profile", { params }, frozen);
  return (
    <Loaded query={profile}>
      {({ rows: entities, columns: [records] }) => {
        const bars = (records ? sizesOf(records) : []).map(({ from, to, rows }) => ({
          cells: [from === to ? count(from) : `${count(from)} to ${count(to)}`], value: rows, figures: [count(rows), chance(rows / entities)],
        }));
        return (
          <>
            <p className="padded quiet">{plural(entities, "entity", "entities")} from {plural(Number(records?.sum), "record")}. The largest has {records?.max}.</p>
            <Bars label="Entity sizes" headings={["Records"]} measure="How common" figures={["Entities", "Share"]} rows={bars} />
          </>
        );
      }}
    </Loaded>
  );
}
