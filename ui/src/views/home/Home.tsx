import "./home.css";
import { CircleCheck, Waves } from "lucide-react";
import { Link } from "react-router";
import { api, queries } from "../../api/client";
import type { Overview } from "../../api/schema";
import { useStream } from "../../api/stream";
import { Badge } from "../../components/Badge";
import { Card } from "../../components/Card";
import { Empty } from "../../components/Empty";
import { Loaded } from "../../components/Loaded";
import { Offline } from "../../components/Offline";
import { Page } from "../../components/Page";
import { Daemons } from "./Daemons";
import { Keyspaces } from "./Keyspaces";
import { FailedRun, RunningRun, WaitingRun } from "./RunItem";

export function Home() {
  const overview = api.useQuery("get", "/api/overview");
  const broken = useStream<Overview>("/api/overview/stream", (value) => queries.setQueryData(["get", "/api/overview"], value));
  return (
    <Page title="Home" badges={broken && <Offline />}>
      <Loaded query={overview}>{(data) => (data.keyspaces.length ? <Board {...data} /> : <Welcome />)}</Loaded>
    </Page>
  );
}

function Welcome() {
  return (
    <div className="card">
      <Empty icon={Waves} title="Nothing has run yet">
        <p>Runs appear here as they start, whether from this page or from <code>runnel run</code>.</p>
        <Link className="button primary" to="/start">Start the first run</Link>
      </Empty>
    </div>
  );
}

function Board({ waiting, failed, running, keyspaces, daemons }: Overview) {
  const needs = waiting.length + failed.length;
  return (
    <div className="sidebar-layout">
      <div className="stack">
        <Card title={<>Needs attention {needs > 0 && <Badge tone="warn">{needs}</Badge>}</>}>
          {needs === 0 && <Empty icon={CircleCheck} title="Nothing is waiting for approval, and nothing has failed" />}
          <ul className="list">
            {waiting.map((run) => <WaitingRun key={run.id} run={run} />)}
            {failed.map((run) => <FailedRun key={run.id} run={run} />)}
          </ul>
        </Card>
        <Keyspaces keyspaces={keyspaces} />
      </div>
      <div className="stack">
        <Card title={<>Running {running.length > 0 && <Badge tone="busy">{running.length}</Badge>}</>}>
          {running.length === 0 && <p className="padded quiet">Nothing is running.</p>}
          <ul className="list">{running.map((run) => <RunningRun key={run.id} run={run} />)}</ul>
        </Card>
        <Daemons daemons={daemons} idleRuns={running.length > 0} />
      </div>
    </div>
  );
}
