import { CalendarClock } from "lucide-react";
import { Link } from "react-router";
import { api } from "../../api/client";
import type { Schedule } from "../../api/schema";
import { Empty } from "../../components/Empty";
import { Loaded } from "../../components/Loaded";
import { Page } from "../../components/Page";
import { Table } from "../../components/Table";
import { Ago, Moment } from "../../components/Time";
import { schedulePath } from "../../paths";
import { describeTiming, Outcome, Standing } from "./Ticks";

export function Schedules() {
  const schedules = api.useQuery("get", "/api/schedules", undefined, { refetchInterval: 5000 });
  return (
    <Page title="Schedules" facts={<span>Scripts that run at set times.</span>}>
      <div className="card">
        <Loaded query={schedules}>
          {(list) => (list.length === 0 ? (
            <Empty icon={CalendarClock} title="There are no schedules yet"><p>Add one with <code>runnel schedule add NAME SCRIPT --cron @daily</code>.</p></Empty>
          ) : (
            <Table label="Schedules" headings={["Name", "State", "Ticks", "Next tick, in your zone", "Last tick"]}>
              {list.map((schedule) => <ScheduleRow key={schedule.name} schedule={schedule} />)}
            </Table>
          ))}
        </Loaded>
      </div>
    </Page>
  );
}

function ScheduleRow({ schedule }: { schedule: Schedule }) {
  const { name, description, timing, due, held, ticks: [last] } = schedule;
  return (
    <tr>
      <th scope="row"><Link className="plain" to={schedulePath(name)}>{name}</Link><div className="quiet small">{description}</div></th>
      <td title={held}><Standing schedule={schedule} /></td>
      <td className="mono">{describeTiming(timing)}</td>
      <td><Moment time={due} /></td>
      <td className="quiet">{last ? <span className="row"><Outcome outcome={last.outcome} /><Ago time={last.at} /></span> : "None yet"}</td>
    </tr>
  );
}
