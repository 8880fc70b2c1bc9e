import "./timeline.css";
import { ChartGantt } from "lucide-react";
import { useMemo } from "react";
import { Link } from "react-router";
import { api } from "../../api/client";
import type { Timeline as TimelineData } from "../../api/schema";
import { Card } from "../../components/Card";
import { Empty } from "../../components/Empty";
import { Loaded } from "../../components/Loaded";
import { Meter } from "../../components/Meter";
import { Table } from "../../components/Table";
import { nodePath } from "../../paths";
import { count, duration, plural } from "../../text/format";
import { TimelineChart } from "./TimelineChart";
import { type Bar, lanesOf } from "./timelineRows";
import { useRun } from "./useRun";

export function Timeline() {
  const { run, path } = useRun();
  const timeline = api.useQuery("get", "/api/keyspaces/{keyspace}/runs/{run}/timeline", { params: { path } }, { refetchInterval: run.state === "running" && 1000 });
  return <Loaded query={timeline}>{(data) => <Attempts timeline={data} />}</Loaded>;
}

function Attempts({ timeline }: { timeline: TimelineData }) {
  const { run } = useRun();
  const ended = run.ended ?? run.stopped;
  const until = ended ? Date.parse(ended) - Date.parse(run.started) : timeline.now;
  const lanes = useMemo(() => lanesOf(timeline, until), [timeline, until]);
  const bars = lanes.flatMap(({ tracks }) => tracks.flat());
  if (bars.length === 0) return <div className="card"><Empty icon={ChartGantt} title="No daemon has worked on this run" /></div>;
  return (
    <>
      <Card title="Batches by daemon" note={`${plural(bars.length, "attempt")} on ${plural(lanes.length, "daemon")}`}>
        <TimelineChart lanes={lanes} length={bars.reduce((most, { end }) => Math.max(most, end), 1)} />
      </Card>
      <Card title="Where the time went" note="The nodes with the most work first"><Costs bars={bars} /></Card>
    </>
  );
}

const mostCosts = 15;

function Costs({ bars }: { bars: Bar[] }) {
  const { path } = useRun();
  const costs = new Map<string, { attempts: number; work: number; slowest: number }>();
  for (const { stage, start, end } of bars) {
    const { attempts = 0, work = 0, slowest = 0 } = costs.get(stage.node) ?? {};
    costs.set(stage.node, { attempts: attempts + 1, work: work + end - start, slowest: Math.max(slowest, end - start) });
  }
  const sorted = [...costs].sort(([, a], [, b]) => b.work - a.work).slice(0, mostCosts);
  return (
    <Table label="Work by node" headings={["Node", { figure: "Attempts" }, { figure: "Slowest" }, { figure: "Work" }, { unseen: "Share" }]}>
      {sorted.map(([node, { attempts, work, slowest }]) => (
        <tr key={node}>
          <th scope="row"><Link className="plain" to={`${nodePath(path, node)}/batches`}>{node}</Link></th>
          <td className="number quiet">{count(attempts)}</td>
          <td className="number quiet">{duration(slowest)}</td>
          <td className="number">{duration(work)}</td>
          <td className="cost"><Meter done={work} total={sorted[0]?.[1].work ?? 0} tone="accent" /></td>
        </tr>
      ))}
    </Table>
  );
}
