import { Link } from "react-router";
import { StateIcon } from "../../components/State";
import { Table } from "../../components/Table";
import { Elapsed } from "../../components/Time";
import { nodePath } from "../../paths";
import { count } from "../../text/format";
import { countKinds } from "../node/counts";
import { NodeFlags } from "../node/NodeFlags";
import { useRun } from "./useRun";

/** NodeList accounts for every row of every node. */
export function NodeList() {
  const { run, path } = useRun();
  const kinds = countKinds.filter(({ key }) => run.nodes.some(({ counts }) => counts[key] !== undefined));
  return (
    <div className="card">
      <Table label="Nodes" headings={["Node", { figure: "Batches" }, ...kinds.map(({ label }) => ({ figure: label })), { figure: "Took" }]}>
        {run.nodes.map((node) => (
          <tr key={node.name}>
            <th scope="row">
              <div className="row">
                <StateIcon state={node.state} />
                <Link className="plain" to={nodePath(path, node.name)}>{node.name}</Link>
                <NodeFlags node={node} />
              </div>
            </th>
            <td className="number quiet">{node.batches_done < node.batches && `${count(node.batches_done)} of `}{count(node.batches)}</td>
            {kinds.map(({ key, tone }) => {
              const value = node.started && node.counts[key];
              return <td key={key} className={tone ? "number toned" : "number"} data-tone={tone}>{typeof value === "number" && count(value)}</td>;
            })}
            <td className="number quiet"><Elapsed from={node.started} to={node.ended} running={node.state === "running"} /></td>
          </tr>
        ))}
      </Table>
    </div>
  );
}
