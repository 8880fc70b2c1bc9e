/** The address of every view. */

export interface RunRef {
  keyspace: string;
  run: number;
}

export interface TableRef extends RunRef {
  table: string;
}

export const refOf = (run: { keyspace: string; number: number }): RunRef => ({ keyspace: run.keyspace, run: run.number });

const part = encodeURIComponent;

export const keyspacePath = (keyspace: string) => `/keyspaces/${part(keyspace)}`;
export const runPath = ({ keyspace, run }: RunRef) => `${keyspacePath(keyspace)}/runs/${run}`;
export const nodePath = (ref: RunRef, node: string) => `${runPath(ref)}/nodes/${part(node)}`;
/** tablePath leads to a node's table, or to one of its side tables, whose names have a point. */
export const tablePath = (ref: RunRef, node: string, table: string) => nodePath(ref, node) + (table.includes(".") ? `/tables/${part(table)}` : "");
export const reviewPath = (ref: RunRef, gate: string) => `${runPath(ref)}/gates/${part(gate)}`;

/** withQuery leaves out the parameters that are empty. */
export function withQuery(path: string, query: Record<string, string | number | undefined>): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value === undefined || value === "" ? [] : [[name, String(value)]]));
  return given.length ? `${path}?${new URLSearchParams(given).toString()}` : path;
}

export const designerPath = (script?: string) => withQuery("/designer", { script });

/** datasetPath leads to a tab of a dataset's version, by default the latest. */
export const datasetPath = (dataset: string, version?: number, tab = "") => withQuery(`/datasets/${part(dataset)}${tab}`, { version });
export const schedulePath = (schedule: string) => `/schedules/${part(schedule)}`;
export const queryPath = (query: string) => `/queries/${part(query)}`;

export const runApiPath = (ref: RunRef) => `/api${runPath(ref)}`;
export const tableApiPath = (ref: TableRef) => `${runApiPath(ref)}/tables/${part(ref.table)}`;
