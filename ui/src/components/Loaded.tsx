import type { ReactNode } from "react";
import { isRefusal, problemOf } from "../api/client";
import { capitalized } from "../text/format";
import { Callout } from "./Callout";

export function Skeleton() {
  return (
    <div className="skeleton" role="status" aria-label="Loading" aria-busy>
      <i />
      <i />
      <i />
    </div>
  );
}

/** Failure shows why a request failed. */
export function Failure({ error, title, retry }: { error: unknown; title?: string; retry?: () => unknown }) {
  const problem = problemOf(error);
  return (
    <Callout
      tone="bad"
      title={title ?? problem?.title ?? "The server cannot be reached"}
      actions={retry && <button type="button" className="button small" onClick={retry}>Try again</button>}
    >
      <p>{problem ? capitalized(problem.detail) : "Check your connection, and that runnel serve is running."}</p>
    </Callout>
  );
}

interface Query<Data> {
  data: Data | undefined;
  error: unknown;
  refetch: () => unknown;
}

/** Loaded shows a query's data, or that it is on its way, or why it is not. Old data outlasts an outage, but not a refusal. */
export function Loaded<Data>({ query, children }: { query: Query<Data>; children: (data: Data) => ReactNode }) {
  if (query.data !== undefined && !isRefusal(query.error)) return children(query.data);
  if (!query.error) return <Skeleton />;
  return (
    <div className="padded">
      <Failure error={query.error} retry={() => query.refetch()} />
    </div>
  );
}
