import { CircleMinus, CirclePause, Clock, Hand, Hourglass } from "lucide-react";
import { Link } from "react-router";
import type { Period, Schedule, Tick, TickCause, TickOutcome, Timing } from "../../api/schema";
import { Badge } from "../../components/Badge";
import { Rooted } from "../../components/Rooted";
import { StateBadge } from "../../components/State";
import { Table } from "../../components/Table";
import { Moment } from "../../components/Time";
import { refOf, runPath } from "../../paths";
import { capitalized } from "../../text/format";

export const describeTiming = ({ every, cron = "", zone = "UTC" }: Timing) => (every ? `every ${every}` : `${cron} in ${zone}`);

/** PeriodLabel spells out the label of merged periods. */
export function PeriodLabel({ period }: { period: Period }) {
  const [first, last] = period.label.split("_");
  return <code><span className="nowrap">{first}</span> {last && <span className="nowrap">to {last}</span>}</code>;
}

export function Outcome({ outcome }: { outcome: TickOutcome }) {
  if (outcome === "waiting for files") return <Badge tone="warn"><Hourglass />Waiting for files</Badge>;
  if (outcome === "nothing new") return <Badge><CircleMinus />Nothing new</Badge>;
  return <StateBadge state={outcome} />;
}

export function Standing({ schedule: { paused, held } }: { schedule: Schedule }) {
  if (paused) return <Badge tone="warn"><CirclePause />Paused</Badge>;
  return held ? <Badge tone="warn"><Hand />Held</Badge> : <Badge tone="good"><Clock />Active</Badge>;
}

const causes: Record<TickCause, string> = { clock: "Its time came", hand: "It was started by hand", backfill: "It is part of a backfill" };

export function Ticks({ label, ticks }: { label: string; ticks: Tick[] }) {
  return (
    <Table label={label} headings={["Period", "When", "Outcome", "Run", "Why"]}>
      {ticks.map((tick) => (
        <tr key={tick.number}>
          <th scope="row"><PeriodLabel period={tick.period} /></th>
          <td className="quiet"><Moment time={tick.at} /></td>
          <td><Outcome outcome={tick.outcome} /></td>
          <td className="nowrap">{tick.run ? <Link className="inline" to={runPath(refOf(tick.run))}>Run {tick.run.number}</Link> : <span className="quiet">None</span>}</td>
          <td className={tick.reason ? "wrap" : "quiet"}><Rooted text={capitalized(tick.reason ?? causes[tick.cause])} /></td>
        </tr>
      ))}
    </Table>
  );
}
