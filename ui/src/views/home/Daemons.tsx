import type { Daemon } from "../../api/schema";
import { Badge } from "../../components/Badge";
import { Card } from "../../components/Card";
import { Meter } from "../../components/Meter";

export function Daemons({ daemons, idleRuns }: { daemons: Daemon[]; idleRuns: boolean }) {
  return (
    <Card title="Daemons">
      {daemons.length === 0 && (
        <p className="padded quiet">
          No daemon is up{idleRuns && ", so the runs above are not moving"}. Start one with <code>runnel daemon</code>.
        </p>
      )}
      <ul className="list">
        {daemons.map(({ name, host, workers, busy, alive }) => (
          <li key={name} className="stack tight">
            <div className="row">
              <span className="grow clip" title={host}>{name}</span>
              {alive ? <span className="quiet nowrap">{busy} of {workers} busy</span> : <Badge tone="bad">Silent</Badge>}
            </div>
            <Meter done={alive ? busy : 0} total={workers} />
          </li>
        ))}
      </ul>
    </Card>
  );
}
