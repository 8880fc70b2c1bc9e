import { useQueries } from "@tanstack/react-query";
import { api, frozen } from "../api/client";
import type { NodeStatus } from "../api/schema";
import { useRun } from "../views/run/useRun";
import { drawingOf } from "./drawings";

/** useDrawings finds those of a node's tables that can be drawn. */
export function useDrawings(node: NodeStatus) {
  const { run, path } = useRun();
  const written = node.table && (node.state === "succeeded" || node.checks) ? [node.table, ...Object.keys(node.sides ?? {})] : [];
  const tables = written.map((table) => ({ ...path, table }));
  const shapes = useQueries({
    queries: tables.map((table) => api.queryOptions("get", "/api/keyspaces/{keyspace}/runs/{run}/tables/{table}", { params: { path: table } }, frozen)),
  });
  const kind = run.graph.nodes.find(({ name }) => name === node.name)?.kind;
  const drawn = tables.flatMap((table, index) => {
    const shape = shapes[index]?.data;
    const drawing = shape && drawingOf({ ...shape, kind: index === 0 ? kind : undefined });
    return drawing ? [{ table, drawing }] : [];
  });
  return { drawn, pending: shapes.some(({ isPending }) => isPending), error: shapes.find(({ error }) => error)?.error };
}
