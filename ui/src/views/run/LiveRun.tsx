import { Outlet, useParams } from "react-router";
import { api, problemOf, queries, refresh } from "../../api/client";
import type { RunDetail, Status } from "../../api/schema";
import { useStream } from "../../api/stream";
import { PendingPage } from "../../components/Page";
import { runApiPath } from "../../paths";
import { keyspaceCrumb, RunContext } from "./useRun";

/** LiveRun keeps one run up to date for all the views under it. */
export function LiveRun() {
  const { keyspace = "", run = "" } = useParams();
  const path = { keyspace, run: Number(run) };
  const request = ["get", "/api/keyspaces/{keyspace}/runs/{run}", { params: { path } }] as const;
  const query = api.useQuery(...request);
  const gone = problemOf(query.error)?.status === 404;

  const offline = useStream<Status>(query.data && !gone ? `${runApiPath(path)}/stream` : undefined, (status) => {
    queries.setQueryData<RunDetail>(request, (known) => known && { ...status, graph: known.graph });
    // What the views fetch for themselves may have changed since they last asked.
    if (status.state !== query.data?.state || status.id !== query.data.id) void refresh();
  });

  if (!query.data || gone) {
    return <PendingPage title={`Run ${run}`} crumbs={[keyspaceCrumb(path)]} query={query} />;
  }
  return <RunContext key={runApiPath(path)} value={{ run: query.data, path, offline }}><Outlet /></RunContext>;
}
