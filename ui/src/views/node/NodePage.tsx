import "./node.css";
import { RotateCw, SearchX } from "lucide-react";
import { Fragment, Suspense } from "react";
import { Link, NavLink, Outlet, useParams } from "react-router";
import type { NodeStatus } from "../../api/schema";
import { useDrawings } from "../../charts/useDrawings";
import { Badge } from "../../components/Badge";
import { Callout } from "../../components/Callout";
import { Empty } from "../../components/Empty";
import { Figures } from "../../components/Figures";
import { Skeleton } from "../../components/Loaded";
import { Offline } from "../../components/Offline";
import { Page } from "../../components/Page";
import { Rooted } from "../../components/Rooted";
import { StateBadge } from "../../components/State";
import { Elapsed } from "../../components/Time";
import { nodePath, tablePath } from "../../paths";
import { briefCount, capitalized } from "../../text/format";
import { Rerun } from "../rerun/Rerun";
import { runCrumbs, useRun } from "../run/useRun";
import { countKinds } from "./counts";
import { NodeFlags } from "./NodeFlags";
import { PublishedFiles } from "./PublishedFiles";

export function NodePage() {
  const { run, path, offline } = useRun();
  const { node: name = "" } = useParams();
  const node = run.nodes.find((each) => each.name === name);
  if (!node) return <Page title={name} crumbs={runCrumbs(path)}><div className="card"><Empty icon={SearchX} title="This run has no such node" /></div></Page>;
  const facts = (
    <>
      {node.description && <span className="text">{node.description}</span>}
      <Inputs node={node} />
      {node.started && <span><Elapsed from={node.started} to={node.ended} running={node.state === "running"} /></span>}
    </>
  );
  return (
    <Page
      title={name} crumbs={runCrumbs(path)} facts={facts} badges={<><StateBadge state={node.state} /><NodeFlags node={node} />{offline && <Offline />}</>}
      actions={<Rerun button={{ label: "Re-run node", icon: RotateCw }} node={name} />}
    >
      {node.failure && <Callout tone={node.state === "failed" ? "bad" : "plain"}><pre><Rooted text={node.failure} /></pre></Callout>}
      {[node.reason, ...(node.notes ?? [])].map((note) => note && <Callout key={note}>{capitalized(note)}</Callout>)}
      {node.files && <PublishedFiles files={node.files} />}
      {node.batches > 0 && <Figures figures={countKinds.map(({ key, label, tone }) => ({ label, tone, value: node.counts[key] }))} />}
      <Tabs node={node} />
      <Suspense key={name} fallback={<Skeleton />}><Outlet context={node} /></Suspense>
    </Page>
  );
}

function Inputs({ node }: { node: NodeStatus }) {
  const { run, path } = useRun();
  const inputs = [...new Set(run.graph.edges.filter(({ to, kind }) => to === node.name && kind !== "reference").map(({ from }) => from))];
  if (inputs.length === 0) return null;
  return (
    <span>
      reads{" "}
      {inputs.map((input, index) => {
        const other = node.reads?.[input];
        return (
          <Fragment key={input}>
            {index > 0 && ", "}
            <Link className="inline" to={nodePath({ ...path, run: other ?? path.run }, input)}>{input}{other && ` of run ${other}`}</Link>
          </Fragment>
        );
      })}
    </span>
  );
}

function Tabs({ node }: { node: NodeStatus }) {
  const { path } = useRun();
  const base = nodePath(path, node.name);
  const { drawn } = useDrawings(node);
  const passed = node.checks?.filter((check) => check.passed).length ?? 0;
  return (
    <nav className="tabs" aria-label="Views of the node">
      {node.table && (
        <>
          <NavLink to={base} end>Rows</NavLink>
          {drawn.length > 0 && <NavLink to={`${base}/charts`}>Charts</NavLink>}
          <NavLink to={`${base}/profile`}>Profile</NavLink>
          <NavLink to={`${base}/changes`}>Changes</NavLink>
        </>
      )}
      <NavLink to={`${base}/batches`}>Batches <Badge>{briefCount(node.batches)}</Badge></NavLink>
      {node.checks && <NavLink to={`${base}/checks`}>Checks <Badge tone={passed < node.checks.length ? "warn" : "good"}>{passed}/{node.checks.length}</Badge></NavLink>}
      {Object.entries(node.sides ?? {}).map(([side, rows]) => (
        <NavLink key={side} to={tablePath(path, node.name, side)}>
          {capitalized(side.slice(side.lastIndexOf(".") + 1))} <Badge tone={rows && /\.(rejects|failing)$/.test(side) ? "warn" : "plain"}>{briefCount(rows)}</Badge>
        </NavLink>
      ))}
    </nav>
  );
}
