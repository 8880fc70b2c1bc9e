import { Suspense, useState } from "react";
import { Link } from "react-router";
import { api, frozen } from "../../api/client";
import type { GateTable } from "../../api/schema";
import { drawingOf } from "../../charts/drawings";
import { Card } from "../../components/Card";
import { Choice } from "../../components/Choice";
import { Loaded, Skeleton } from "../../components/Loaded";
import { tablePath, type TableRef } from "../../paths";
import { Difference } from "../../table/Difference";
import { RowGrid } from "../../table/RowGrid";
import { count, plural } from "../../text/format";
import { useRun } from "../run/useRun";

/** ReviewedTable leads with its chart, or else with what has changed since the last approval, if there was one. */
export function ReviewedTable({ table: { name, node, run, rows, schema, last_approved: approved } }: { table: GateTable }) {
  const table = { keyspace: useRun().path.keyspace, run, table: name };
  const drawing = drawingOf({ columns: schema, rows });
  const options = [
    ...(drawing ? [{ value: "chart", label: "Chart" }] : []),
    ...(approved ? [{ value: "changes", label: `Since run ${approved}` }] : []),
    { value: "rows", label: "Rows" },
  ];
  // A side table is read for its rows, and a sum of line numbers says nothing.
  const [view, setView] = useState(drawing ? "chart" : name.includes(".") ? "rows" : "changes");
  const actions = (
    <>
      {options.length > 1 && <Choice label={`View of ${name}`} value={view} onChange={setView} options={options} />}
      <Link className="button small" to={tablePath(table, node, name)} aria-label={`Open ${name}`}>Open</Link>
    </>
  );
  return (
    <Card title={name} note={plural(rows, "row")} actions={actions}>
      {drawing && view === "chart" ? <Suspense fallback={<Skeleton />}><drawing.Chart table={table} /></Suspense>
        : approved && view === "changes" ? <Changes table={table} from={approved} /> : <FirstRows table={table} />}
    </Card>
  );
}

function Changes({ table, from }: { table: TableRef; from: number }) {
  const diff = api.useQuery("get", "/api/keyspaces/{keyspace}/runs/{run}/tables/{table}/diff", { params: { path: table, query: { from, sample: 6 } } }, frozen);
  return <Loaded query={diff}>{(data) => <Difference diff={data} />}</Loaded>;
}

function FirstRows({ table }: { table: TableRef }) {
  const page = api.useQuery("get", "/api/keyspaces/{keyspace}/runs/{run}/tables/{table}/rows", { params: { path: table } }, frozen);
  return (
    <Loaded query={page}>
      {({ columns, rows, total }) => (rows.length === 0 ? <p className="padded quiet">This table has no rows.</p> : (
        <>
          <RowGrid label={`Rows of ${table.table}`} columns={columns} rows={rows} />
          {rows.length < total && <footer>These are the first {count(rows.length)} rows.</footer>}
        </>
      ))}
    </Loaded>
  );
}
