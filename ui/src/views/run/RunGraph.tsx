import type { ReactNode } from "react";
import { Link } from "react-router";
import type { GraphNode, NodeStatus } from "../../api/schema";
import { Meter } from "../../components/Meter";
import { type AnyState, looks, StateIcon } from "../../components/State";
import { Elapsed } from "../../components/Time";
import { GraphCanvas } from "../../graph/GraphCanvas";
import { kindName } from "../../graph/kindName";
import { nodePath, reviewPath } from "../../paths";
import { briefCount, count } from "../../text/format";
import { BriefFlags } from "../node/NodeFlags";
import { useRun } from "./useRun";

export function RunGraph() {
  const { run } = useRun();
  return <GraphCanvas graph={run.graph} Box={NodeBox} />;
}

function NodeBox({ node }: { node: GraphNode }) {
  const { run, path } = useRun();
  const status = run.nodes.find(({ name }) => name === node.name);
  if (run.gates?.includes(node.name)) {
    return <LinkedBox node={node} state="waiting for approval" to={reviewPath(path, node.name)}><span className="toned">Waiting for approval</span></LinkedBox>;
  }
  const decision = run.decisions?.find(({ gate }) => gate === node.name);
  if (decision) {
    const state = decision.state === "approved" ? "approved" : "rejected";
    return <LinkedBox node={node} state={state} to={reviewPath(path, node.name)}><span className="clip">{looks[state].label} by {decision.user}</span></LinkedBox>;
  }
  if (status) return <LinkedBox node={node} state={status.state} to={nodePath(path, node.name)}><Progress node={status} /></LinkedBox>;

  const source = run.nodes.map(({ reads }) => reads?.[node.name]).find(Boolean);
  if (source) {
    return (
      <Link className="graph-box absent" to={nodePath({ ...path, run: source }, node.name)}>
        <Title node={node} />
        <span>Read from run {source}</span>
      </Link>
    );
  }
  return <div className="graph-box absent"><Title node={node} /><span>{node.manual ? "Runs after approval" : "Not in this run"}</span></div>;
}

function Title({ node, state }: { node: GraphNode; state?: AnyState }) {
  return (
    <span className="row" title={node.description ?? node.name}>
      {state && <StateIcon state={state} />}
      <strong className="grow clip">{node.name}</strong>
      <span className="kind">{kindName(node.kind)}</span>
    </span>
  );
}

function LinkedBox({ node, state, to, children }: { node: GraphNode; state: AnyState; to: string; children: ReactNode }) {
  return <Link className="graph-box" data-tone={looks[state].tone} to={to}><Title node={node} state={state} />{children}</Link>;
}

function Progress({ node }: { node: NodeStatus }) {
  if (node.state === "succeeded") {
    return (
      <span className="row">
        <span className="grow nowrap text">{briefCount(node.counts.written)} {node.counts.written === 1 ? "row" : "rows"}</span>
        <BriefFlags node={node}><Elapsed from={node.started} to={node.ended} /></BriefFlags>
      </span>
    );
  }
  if (node.batches === 0) return <span>{looks[node.state].label}</span>;
  return (
    <>
      <span className="row">
        <span className="grow clip">{node.state === "running" ? `${briefCount(node.rows)} read` : looks[node.state].label}</span>
        <span className="nowrap">{count(node.batches_done)}/{count(node.batches)} batches</span>
      </span>
      <Meter done={node.batches_done} total={node.batches} tone={looks[node.state].tone} />
    </>
  );
}
