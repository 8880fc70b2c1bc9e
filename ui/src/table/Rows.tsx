import { useInfiniteQuery } from "@tanstack/react-query";
import { SearchX, X } from "lucide-react";
import { api, bodyOf, frozen, http, problemOf } from "../api/client";
import type { Field, Page } from "../api/schema";
import { Button } from "../components/Button";
import { Empty } from "../components/Empty";
import { Failure, Loaded } from "../components/Loaded";
import { useQueryString, wholeNumber } from "../components/useQueryString";
import { tableApiPath, type TableRef } from "../paths";
import { count, plural } from "../text/format";
import { Downloads } from "./Downloads";
import { Filter, Mistakes } from "./Filter";
import { RowGrid } from "./RowGrid";

const pageRows = 200;

/** Rows shows a run's table. */
export function Rows({ table }: { table: TableRef }) {
  const columns = api.useQuery("get", "/api/keyspaces/{keyspace}/runs/{run}/tables/{table}", { params: { path: table } }, frozen).data?.columns ?? [];
  return (
    <RowBrowser
      name={table.table} columns={columns} apiPath={tableApiPath(table)}
      fetchPage={(query, signal) => bodyOf(http.GET("/api/keyspaces/{keyspace}/runs/{run}/tables/{table}/rows", { params: { path: table, query }, signal }))}
    />
  );
}

interface Source {
  name: string;
  columns: Field[];
  /** apiPath and a dataset's version say which rows these are, and where their downloads are. */
  apiPath: string;
  version?: number;
  fetchPage: (query: { where?: string; part?: number; from: number; limit: number }, signal: AbortSignal) => Promise<Page>;
}

/** RowBrowser shows any number of rows. The filter, the batch and the first row are in the URL. */
export function RowBrowser({ name, columns, apiPath, version, fetchPage }: Source) {
  const [read, change] = useQueryString();
  const choice = { where: read("where") || undefined, part: wholeNumber(read("part")) };
  const from = wholeNumber(read("from")) ?? 0;
  const query = useInfiniteQuery({
    ...frozen,
    queryKey: ["rows", apiPath, version, choice, from],
    initialPageParam: from,
    getNextPageParam: (page: Page) => page.next,
    queryFn: ({ pageParam, signal }) => fetchPage({ ...choice, from: pageParam, limit: pageRows }, signal),
  });
  const mistakes = problemOf(query.error)?.mistakes;
  const more = query.hasNextPage && !query.isFetching && !query.error ? query.fetchNextPage : undefined;

  return (
    <div className="card rows">
      <div className="toolbar">
        <Filter key={choice.where} applied={choice.where ?? ""} columns={columns} invalid={!!mistakes} onApply={(where) => change({ where, from: "" })} />
        {choice.part !== undefined && <Button icon={X} title="Show all batches" onClick={() => change({ part: "", from: "" })}>Batch {choice.part} only</Button>}
        <Downloads apiPath={apiPath} choice={{ ...choice, version }} />
      </div>
      {mistakes ? <Mistakes expression={choice.where ?? ""} mistakes={mistakes} /> : (
        <Loaded query={query}>
          {({ pages }) => {
            const rows = pages.flatMap((page) => page.rows);
            const { total = 0, next, columns: shown = [] } = pages.at(-1) ?? {};
            return (
              <>
                {rows.length === 0 && next === undefined
                  ? <Empty icon={SearchX} title={total === 0 ? "This table has no rows" : "No row matches"} />
                  : <RowGrid key={`${choice.where} ${choice.part} ${from}`} label={`Rows of ${name}`} columns={shown} rows={rows} onNearEnd={more} />}
                {query.error && <div className="padded"><Failure error={query.error} retry={() => query.fetchNextPage()} /></div>}
                <footer>
                  <span className="grow" role="status">{choice.where ? matches(rows.length, from, next, total) : plural(total, "row")}</span>
                  {total > pageRows && <GoToRow key={from} from={from} total={total} onGo={(position) => change({ from: position || "" })} />}
                </footer>
              </>
            );
          }}
        </Loaded>
      )}
    </div>
  );
}

function matches(found: number, from: number, next: number | undefined, total: number): string {
  const searched = from === 0 && next === undefined ? plural(total, "row") : `rows ${count(from + 1)}–${count(next ?? total)} of ${count(total)}`;
  return `${plural(found, "match", "matches")} in ${searched}`;
}

function GoToRow({ from, total, onGo }: { from: number; total: number; onGo: (position: number) => void }) {
  return (
    <form action={(form) => onGo(Number(form.get("row")) - 1)}>
      <label className="row">Start at row <input className="number" name="row" type="number" min={1} max={total} required defaultValue={from + 1} /></label>
    </form>
  );
}
