import type { ReactNode } from "react";
import { Link } from "react-router";
import { api } from "../../api/client";
import type { Summary } from "../../api/schema";
import { Meter } from "../../components/Meter";
import { Rooted } from "../../components/Rooted";
import { StateIcon } from "../../components/State";
import { Ago, Elapsed } from "../../components/Time";
import { nodePath, refOf, reviewPath, runPath } from "../../paths";
import { plural } from "../../text/format";

function RunItem({ run, action, children }: { run: Summary; action: ReactNode; children: ReactNode }) {
  return (
    <li className="run-item">
      <StateIcon state={run.state} />
      <div className="clip">
        <Link className="plain" to={runPath(refOf(run))}>{run.keyspace} · run {run.number}</Link>
        {run.description && <span className="quiet"> {run.description}</span>}
      </div>
      <div className="row wraps">{action}</div>
      <div className="quiet stack tight">{children}</div>
    </li>
  );
}

function useNodes(run: Summary, refetchInterval?: number) {
  return api.useQuery("get", "/api/keyspaces/{keyspace}/runs/{run}", { params: { path: refOf(run) } }, { refetchInterval }).data?.nodes ?? [];
}

export function WaitingRun({ run }: { run: Summary }) {
  const gates = run.gates ?? [];
  const links = gates.map((gate) => (
    <Link key={gate} className="button primary" to={reviewPath(refOf(run), gate)}>Review{gates.length > 1 && ` ${gate}`}</Link>
  ));
  return (
    <RunItem run={run} action={links}>
      <span>Waiting for approval at {gates.join(", ")} · started <Ago time={run.started} />{run.user && ` by ${run.user}`}</span>
    </RunItem>
  );
}

export function FailedRun({ run }: { run: Summary }) {
  const node = useNodes(run).find(({ state }) => state === "failed");
  const to = node ? `${nodePath(refOf(run), node.name)}/batches` : runPath(refOf(run));
  return (
    <RunItem run={run} action={<Link className="button" to={to}>Inspect</Link>}>
      <span className="clip">
        Failed <Ago time={run.ended ?? run.started} />{node && <> at {node.name}: <Rooted text={node.failure} /></>}
      </span>
    </RunItem>
  );
}

export function RunningRun({ run }: { run: Summary }) {
  const nodes = useNodes(run, 2000);
  const done = nodes.filter(({ ended }) => ended).length;
  return (
    <RunItem run={run} action={null}>
      <span>{done} of {plural(nodes.length, "node")} · <Elapsed from={run.started} running /></span>
      <Meter done={done} total={nodes.length} />
    </RunItem>
  );
}
