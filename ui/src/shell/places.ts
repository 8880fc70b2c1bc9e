import { useParams } from "react-router";
import { api } from "../api/client";
import { keyspacePath, nodePath, runPath } from "../paths";

interface Place {
  label: string;
  kind: string;
  to: string;
}

const pages: Place[] = [
  { label: "Home", kind: "page", to: "/" },
  { label: "Start a run", kind: "page", to: "/start" },
  { label: "Designer", kind: "page", to: "/designer" },
  { label: "Datasets", kind: "page", to: "/datasets" },
  { label: "Schedules", kind: "page", to: "/schedules" },
  { label: "Queries", kind: "page", to: "/queries" },
  { label: "Audit", kind: "page", to: "/audit" },
];

/** usePlaces lists where the user may want to go, nearest first. */
export function usePlaces(): Place[] {
  const { keyspace = "", run } = useParams();
  const path = { keyspace, run: Number(run) };
  const nodes = api.useQuery("get", "/api/keyspaces/{keyspace}/runs/{run}", { params: { path } }, { enabled: run !== undefined }).data?.nodes ?? [];
  const keyspaces = api.useQuery("get", "/api/keyspaces").data ?? [];
  return [
    ...nodes.map(({ name }) => ({ label: name, kind: "node", to: nodePath(path, name) })),
    ...keyspaces.map(({ name }) => ({ label: name, kind: "keyspace", to: keyspacePath(name) })),
    ...pages,
    ...keyspaces.flatMap(({ name, recent }) =>
      recent.map(({ number, state }) => ({ label: `${name} run ${number}`, kind: state, to: runPath({ keyspace: name, run: number }) }))),
  ];
}
