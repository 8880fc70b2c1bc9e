import { MutationCache, QueryCache, QueryClient } from "@tanstack/react-query";
import createFetchClient from "openapi-fetch";
import createClient from "openapi-react-query";
import type { paths, Problem } from "./schema";

/** ApiError is a failure that the server, or a proxy before it, replied with. */
class ApiError extends Error {
  constructor(readonly problem: Problem) {
    super(problem.detail);
  }
}

export const problemOf = (error: unknown) => (error instanceof ApiError ? error.problem : undefined);

/** isRefusal tells an error that the server means from an outage. */
export const isRefusal = (error: unknown) => (problemOf(error)?.status ?? 500) < 500;

/** http calls the API. A call that fails throws. */
export const http = createFetchClient<paths>();
http.use({
  async onResponse({ response }) {
    if (response.ok) return;
    const { status, statusText: title } = response;
    const isProblem = response.headers.get("Content-Type")?.includes("json");
    throw new ApiError(isProblem ? ((await response.json()) as Problem) : { status, title, detail: `The reply was ${status} ${title}.` });
  },
});

/** bodyOf waits for a call whose reply has a body. */
export async function bodyOf<Body>(call: Promise<{ data?: Body }>): Promise<Body> {
  const { data } = await call;
  if (data === undefined) throw new Error("The reply was empty.");
  return data;
}

/** api has a typed hook for each route. */
export const api = createClient(http);

export const sessionKey = ["session"];

function noticeLogout(error: unknown) {
  if (problemOf(error)?.status === 401) queries.setQueryData(sessionKey, null);
}

export const queries: QueryClient = new QueryClient({
  queryCache: new QueryCache({ onError: noticeLogout }),
  mutationCache: new MutationCache({ onError: noticeLogout }),
  defaultOptions: {
    // A server on this machine answers even when the browser thinks it is offline.
    queries: { networkMode: "always", retry: (failures, error) => failures < 2 && (problemOf(error)?.status ?? 503) >= 502 },
    mutations: { networkMode: "always" },
  },
});

/** refresh fetches again what is on the screen, after a change. */
export const refresh = () => queries.invalidateQueries({ predicate: (query) => !query.meta?.frozen });

/** frozen marks a query that is fetched once for each visit: its answer is costly, or must not change under the reader. */
export const frozen = { staleTime: Infinity, gcTime: 0, meta: { frozen: true } };
