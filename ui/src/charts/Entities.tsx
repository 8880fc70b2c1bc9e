import { api, frozen } from "../api/client";
import { Loaded } from "../components/Loaded";
import { count, plural } from "../text/format";
import { Bars } from "./Bars";
import type { ChartProps } from "./drawings";
import { chance } from "./records";

/** Entities draws how many records each entity has. The server counts them, so the table may have any size. */
export default function Entities({ table }: ChartProps) {
  const params = { path: table, query: { columns: ["records"] } };
  const profile = api.useQuery("get", "/api/keyspaces/{keyspace}/runs/{run}/tables/{table}/profile", { params }, frozen);
  return (
    <Loaded query={profile}>
      {({ rows: entities, columns: [records] }) => {
        const bars = (records?.histogram ?? []).map(({ from, to, rows }) => ({
          cells: [from === to ? from : `${from} to ${to}`], value: rows, figures: [count(rows), chance(rows / entities)],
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
