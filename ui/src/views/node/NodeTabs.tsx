import { GitCompareArrows, TableProperties } from "lucide-react";
import { lazy, type ReactNode } from "react";
import { Link, Navigate, useOutletContext, useParams } from "react-router";
import { api, frozen, problemOf } from "../../api/client";
import type { NodeStatus } from "../../api/schema";
import { Card } from "../../components/Card";
import { Empty } from "../../components/Empty";
import { Loaded } from "../../components/Loaded";
import { useQueryString, wholeNumber } from "../../components/useQueryString";
import { nodePath, type TableRef } from "../../paths";
import { Difference } from "../../table/Difference";
import { Rows } from "../../table/Rows";
import { useRun } from "../run/useRun";
import { Checks } from "./Checks";

const Profile = lazy(() => import("../../table/Profile"));

export const useNode = () => useOutletContext<NodeStatus>();

/** WithTable shows its children once the node has written its table. One that a check failed has. */
function WithTable({ children }: { children: (table: TableRef) => ReactNode }) {
  const { path } = useRun();
  const { name, table, state, checks } = useNode();
  if (!table) return <Navigate to={`${nodePath(path, name)}/batches`} replace />;
  if (state === "succeeded" || checks) return children({ ...path, table });
  return (
    <div className="card">
      <Empty icon={TableProperties} title={["pending", "running"].includes(state) ? "The rows appear when the node has finished" : "This node wrote no table"}>
        <Link className="button" to={`${nodePath(path, name)}/batches`}>See its batches</Link>
      </Empty>
    </div>
  );
}

export const NodeRows = () => <WithTable>{(table) => <Rows table={table} />}</WithTable>;
export const NodeProfile = () => <WithTable>{(table) => <Profile table={table} />}</WithTable>;
export const NodeChanges = () => <WithTable>{(table) => <Changes table={table} />}</WithTable>;

export function NodeChecks() {
  const { path } = useRun();
  return <div className="card"><Checks pathOf={() => path} nodes={[useNode()]} /></div>;
}

export function NodeSide() {
  const { table = "" } = useParams();
  return <Rows key={table} table={{ ...useRun().path, table }} />;
}

function Changes({ table }: { table: TableRef }) {
  const [read, change] = useQueryString();
  const query = { from: wholeNumber(read("against")), key: read("key") || undefined, sample: 100 };
  const diff = api.useQuery("get", "/api/keyspaces/{keyspace}/runs/{run}/tables/{table}/diff", { params: { path: table, query } }, frozen);
  const settings = (
    <form key={diff.data?.from} className="row wraps comparison" action={(form) => change({ against: form.get("against") as string, key: form.get("key") as string })}>
      <label className="row">Run <input name="against" type="number" min={1} defaultValue={query.from ?? diff.data?.from} /></label>
      <label className="row">Key <input name="key" className="mono" placeholder={diff.data?.key.join(",")} defaultValue={query.key} /></label>
      <button className="button">Compare</button>
    </form>
  );
  return (
    <Card title={diff.data ? `Changes since run ${diff.data.from}` : "Changes"} actions={settings}>
      {problemOf(diff.error)?.status === 404 && !query.from
        ? <Empty icon={GitCompareArrows} title="No earlier run has this table" />
        : <Loaded query={diff}>{(data) => <Difference diff={data} />}</Loaded>}
    </Card>
  );
}
