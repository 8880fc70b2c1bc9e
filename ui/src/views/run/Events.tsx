import { api } from "../../api/client";
import type { Event } from "../../api/schema";
import { Loaded } from "../../components/Loaded";
import { Table } from "../../components/Table";
import { Moment } from "../../components/Time";
import { batches } from "../../text/format";
import { useRun } from "./useRun";

function describe({ kind, state, node = "", gate = "", units = [], last, reader = 0 }: Event): string {
  return {
    start: "Started",
    stop: "Stopped",
    resume: "Resumed",
    end: `Ended: ${state ?? ""}`,
    publish: `Published the files of ${node}`,
    approve: last ? `Approved ${gate}` : `Approved ${batches(units.length)} at ${gate}`,
    reject: `Rejected ${gate}`,
    release: `Started the run that follows ${gate}`,
    supersede: "Replaced by a re-run",
    reinstate: "Reinstated: its re-run could not start",
    pin: reader ? `Shared its data with run ${reader}` : "Shared its data with a later run",
    unpin: "A later run let go of its data",
    hold: "Held back from collection",
    unhold: "No longer held back from collection",
    retire: "Collected",
    import: "Imported",
  }[kind];
}

export function Events() {
  const { path } = useRun();
  const events = api.useQuery("get", "/api/keyspaces/{keyspace}/runs/{run}/events", { params: { path } }, { refetchInterval: 3000 });
  return (
    <div className="card">
      <Loaded query={events}>
        {(list) => (
          <Table label="Events" headings={["When", "What", "Who", "Comment"]}>
            {list.map((event, index) => (
              <tr key={index}>
                <td className="quiet snug"><Moment time={event.at} /></td>
                <td className={event.user ? undefined : "quiet"}>{describe(event)}</td>
                <td>{event.user}</td>
                <td className="wrap">{event.comment}</td>
              </tr>
            ))}
          </Table>
        )}
      </Loaded>
    </div>
  );
}
