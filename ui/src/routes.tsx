import type { RouteObject } from "react-router";
import { NodeCharts } from "./charts/NodeCharts";
import { Skeleton } from "./components/Loaded";
import { Shell } from "./shell/Shell";
import { Crash, NotFound } from "./shell/Trouble";
import { Audit } from "./views/admin/Audit";
import { Tokens } from "./views/admin/Tokens";
import { DatasetPage, DatasetRows } from "./views/datasets/DatasetPage";
import { Datasets } from "./views/datasets/Datasets";
import { DatasetOverview } from "./views/datasets/Overview";
import { DatasetVersions } from "./views/datasets/Versions";
import { Home } from "./views/home/Home";
import { Keyspace } from "./views/keyspace/Keyspace";
import { Batches } from "./views/node/Batches";
import { NodeChanges, NodeChecks, NodeProfile, NodeRows, NodeSide } from "./views/node/NodeTabs";
import { NodePage } from "./views/node/NodePage";
import { Queries } from "./views/queries/Queries";
import { QueryCode, QueryHistory, QueryPage } from "./views/queries/QueryPage";
import { TryIt } from "./views/queries/TryIt";
import { Review } from "./views/review/Review";
import { Events } from "./views/run/Events";
import { LiveRun } from "./views/run/LiveRun";
import { NodeList } from "./views/run/NodeList";
import { RunPage } from "./views/run/RunPage";
import { Script } from "./views/run/Script";
import { SchedulePage } from "./views/schedules/SchedulePage";
import { Schedules } from "./views/schedules/Schedules";
import { Start } from "./views/start/Start";

// The views that need large libraries are fetched when they are first wanted.
const runTabs: RouteObject[] = [
  { index: true, lazy: { Component: async () => (await import("./views/run/RunGraph")).RunGraph } },
  { path: "nodes", Component: NodeList },
  { path: "timeline", lazy: { Component: async () => (await import("./views/run/Timeline")).Timeline } },
  { path: "events", Component: Events },
  { path: "script", Component: Script },
];

const nodeTabs: RouteObject[] = [
  { index: true, Component: NodeRows },
  { path: "batches", Component: Batches },
  { path: "charts", Component: NodeCharts },
  { path: "profile", Component: NodeProfile },
  { path: "changes", Component: NodeChanges },
  { path: "checks", Component: NodeChecks },
  { path: "tables/:table", Component: NodeSide },
];

const datasetTabs: RouteObject[] = [
  { index: true, Component: DatasetOverview },
  { path: "rows", Component: DatasetRows },
  { path: "versions", Component: DatasetVersions },
];

const queryTabs: RouteObject[] = [
  { index: true, Component: TryIt },
  { path: "code", Component: QueryCode },
  { path: "history", Component: QueryHistory },
];

const views: RouteObject[] = [
  { index: true, Component: Home },
  { path: "start", Component: Start },
  { path: "designer", HydrateFallback: Skeleton, lazy: { Component: async () => (await import("./designer/Designer")).Designer } },
  { path: "datasets", Component: Datasets },
  { path: "datasets/:dataset", Component: DatasetPage, children: datasetTabs },
  { path: "schedules", Component: Schedules },
  { path: "schedules/:schedule", Component: SchedulePage },
  { path: "queries", Component: Queries },
  { path: "queries/:query", Component: QueryPage, children: queryTabs },
  { path: "audit", Component: Audit },
  { path: "tokens", Component: Tokens },
  { path: "keyspaces/:keyspace", Component: Keyspace },
  {
    path: "keyspaces/:keyspace/runs/:run",
    Component: LiveRun,
    children: [
      { Component: RunPage, children: runTabs.map((tab) => ({ ...tab, HydrateFallback: Skeleton })) },
      { path: "nodes/:node", Component: NodePage, children: nodeTabs },
      { path: "gates/:gate", Component: Review },
    ],
  },
  { path: "*", Component: NotFound },
];

export const routes: RouteObject[] = [{ Component: Shell, children: [{ ErrorBoundary: Crash, children: views }] }];
