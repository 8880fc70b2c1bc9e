import "./review.css";
import { useState } from "react";
import { useParams } from "react-router";
import { api } from "../../api/client";
import type { Gate } from "../../api/schema";
import { Badge } from "../../components/Badge";
import { Button } from "../../components/Button";
import { Callout } from "../../components/Callout";
import { Card } from "../../components/Card";
import { Offline } from "../../components/Offline";
import { Page, PendingPage } from "../../components/Page";
import { StateBadge } from "../../components/State";
import { Ago } from "../../components/Time";
import { capitalized } from "../../text/format";
import { Checks } from "../node/Checks";
import { RunLink } from "../run/Lineage";
import { Decision, Superseded } from "../run/RunNews";
import { runCrumbs, useRun } from "../run/useRun";
import { GateActions } from "./Decide";
import { FilePreviews } from "./FilePreviews";
import { GateFigures, runOfNode, SetAside } from "./GateFigures";
import { ReviewedTable } from "./ReviewedTable";
import { Units } from "./Units";

export function Review() {
  const { path } = useRun();
  const { gate: name = "" } = useParams();
  const gate = api.useQuery("get", "/api/keyspaces/{keyspace}/runs/{run}/gates/{gate}", { params: { path: { ...path, gate: name } } }, { refetchInterval: 5000 });
  if (!gate.data) return <PendingPage title={`Review ${name}`} crumbs={runCrumbs(path)} query={gate} />;
  return <Pinned key={name} latest={gate.data} />;
}

/** Pinned keeps the content that the reader began with, so that nobody approves what was swapped under them. */
function Pinned({ latest }: { latest: Gate }) {
  const [first, setFirst] = useState(latest);
  if (first.state === "pending" && latest.state !== "pending") setFirst(latest);
  const stale = first.state !== "pending" && first.digest !== latest.digest;
  return <GatePage gate={stale ? first : latest} stale={stale} />;
}

function GateBadge({ gate: { state } }: { gate: Gate }) {
  if (state === "closed") return <Badge>Closed</Badge>;
  return <StateBadge state={state === "open" ? "waiting for approval" : state} />;
}

function GatePage({ gate, stale }: { gate: Gate; stale: boolean }) {
  const { run, path, offline } = useRun();
  const facts = (
    <>
      {gate.description && <span className="text">{gate.description}</span>}
      {run.description && <span>{run.description}</span>}
      <span>started <Ago time={run.started} /> by {run.user}</span>
      <span>{gate.last_approved ? <>last approved in <RunLink keyspace={path.keyspace} run={gate.last_approved} /></> : "never approved before"}</span>
    </>
  );
  return (
    <Page title={`Review ${gate.name}`} crumbs={runCrumbs(path)} facts={facts} badges={<><GateBadge gate={gate} />{offline && <Offline />}</>} actions={<GateActions gate={gate} />}>
      {stale && (
        <Callout tone="warn" title="This gate now holds other data than you were reviewing" actions={<Button onClick={() => location.reload()}>Review the new data</Button>}>
          An approval from this page will be refused.
        </Callout>
      )}
      <Superseded />
      {gate.decision ? <Decision decision={gate.decision} />
        : gate.reason && !run.superseded && <Callout title="This gate is not open">{capitalized(gate.reason)}.</Callout>}
      <div className="sidebar-layout review">
        <div className="stack">
          <GateFigures gate={gate} />
          <Units gate={gate} />
          {gate.tables.map((table) => <ReviewedTable key={table.name} table={table} />)}
          {gate.state === "open" && <FilePreviews gate={gate.name} />}
        </div>
        <div className="stack">
          <Card title="Checks"><Checks pathOf={(node) => runOfNode(gate, node)} nodes={gate.nodes} /></Card>
          <SetAside gate={gate} />
        </div>
      </div>
    </Page>
  );
}
