import { CalendarClock } from "lucide-react";
import { Link, useParams } from "react-router";
import { api, isRefusal } from "../../api/client";
import type { Schedule } from "../../api/schema";
import { Button } from "../../components/Button";
import { Callout } from "../../components/Callout";
import { Card } from "../../components/Card";
import { Empty } from "../../components/Empty";
import { Offline } from "../../components/Offline";
import { Page, PendingPage } from "../../components/Page";
import { Rooted } from "../../components/Rooted";
import { Ago, Moment } from "../../components/Time";
import { useQueryString } from "../../components/useQueryString";
import { keyspacePath } from "../../paths";
import { capitalized, plural } from "../../text/format";
import { BackfillProgress } from "./Backfill";
import { ScheduleActions } from "./ScheduleActions";
import { describeTiming, Standing, Ticks } from "./Ticks";

const crumbs = [{ label: "Schedules", to: "/schedules" }];
const [recentTicks, keptTicks] = [20, 400];

export function SchedulePage() {
  const { schedule: name = "" } = useParams();
  const [read, change] = useQueryString();
  const params = { path: { schedule: name }, query: { ticks: read("ticks") === "all" ? keptTicks : recentTicks } };
  const query = api.useQuery("get", "/api/schedules/{schedule}", { params }, { refetchInterval: 2000 });
  const schedule = query.data;
  if (!schedule || isRefusal(query.error)) return <PendingPage title={name} crumbs={crumbs} query={query} />;
  const { description, paused, held, failures = 0, backfill, ticks } = schedule;
  return (
    <Page
      title={name} crumbs={crumbs} badges={<><Standing schedule={schedule} />{query.error && <Offline />}</>} actions={<ScheduleActions schedule={schedule} />}
      facts={<>{description && <span className="text">{description}</span>}<span>stored <Ago time={schedule.updated} /> by {schedule.user}</span></>}
    >
      {paused && (
        <Callout tone="warn" title={<>Paused <Ago time={paused.at} /> by {paused.user}</>}>
          {paused.comment && `“${paused.comment}” `}Its periods stay owed until it is resumed.
        </Callout>
      )}
      {held && !paused && <Callout tone="warn" title="A tick is due, and has not fired"><Rooted text={capitalized(held)} /></Callout>}
      {failures > 1 && <Callout tone="bad">The last {plural(failures, "tick")} failed.</Callout>}
      <div className="sidebar-layout">
        <Card title="Ticks" note="Newest first">
          {ticks.length ? <Ticks label="Ticks" ticks={ticks} /> : <Empty icon={CalendarClock} title="It has not ticked yet" />}
          {ticks.length === recentTicks && !read("ticks") && <footer><Button className="small" onClick={() => change({ ticks: "all" })}>Show older ticks</Button></footer>}
        </Card>
        <div className="stack">
          <Setup schedule={schedule} />
          {backfill && <BackfillProgress name={name} backfill={backfill} />}
        </div>
      </div>
    </Page>
  );
}

function Setup({ schedule: { timing, due, next, script, keyspace } }: { schedule: Schedule }) {
  return (
    <Card title="Timing">
      <dl className="pairs padded">
        <dt>Next tick</dt><dd><Moment time={due} /> <span className="quiet nowrap">your time</span></dd>
        <dt>For period</dt><dd><code>{next.label}</code></dd>
        <dt>Ticks</dt><dd><code>{describeTiming(timing)}</code></dd>
        {timing.delay && <><dt>Delay</dt><dd>{timing.delay} after the period</dd></>}
        {timing.wait && <><dt>Waits</dt><dd>{timing.wait} for its files</dd></>}
        <dt>Missed ticks</dt><dd>{timing.missed === "merge" ? "Are merged into one run" : "Each gets a run"}</dd>
        <dt>Nothing new</dt><dd>{timing.always ? "Runs all the same" : "Starts no run"}</dd>
        <dt>Script</dt><dd><Rooted text={script} /></dd>
        <dt>Keyspace</dt><dd><Link className="inline" to={keyspacePath(keyspace)}>{keyspace}</Link></dd>
      </dl>
    </Card>
  );
}
