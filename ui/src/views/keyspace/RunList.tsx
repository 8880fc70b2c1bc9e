import { Link } from "react-router";
import type { Summary } from "../../api/schema";
import { StateBadge } from "../../components/State";
import { Table } from "../../components/Table";
import { Ago, Elapsed } from "../../components/Time";
import { refOf, runPath } from "../../paths";
import { Lineage } from "../run/Lineage";

export function RunList({ runs }: { runs: Summary[] }) {
  return (
    <Table label="Runs" headings={["Run", "State", "Description", "By", { figure: "Started" }, { figure: "Took" }]}>
      {runs.map((run) => (
        <tr key={run.id}>
          <th scope="row" className="nowrap"><Link className="plain" to={runPath(refOf(run))}>Run {run.number}</Link></th>
          <td><StateBadge state={run.state} /></td>
          <td><div className="facts">{run.description && <span className="text">{run.description}</span>}<Lineage run={run} /></div></td>
          <td className="wrap">{run.user}</td>
          <td className="number quiet"><Ago time={run.started} /></td>
          <td className="number quiet"><Elapsed from={run.started} to={run.ended ?? run.stopped} running={run.state === "running"} /></td>
        </tr>
      ))}
    </Table>
  );
}
