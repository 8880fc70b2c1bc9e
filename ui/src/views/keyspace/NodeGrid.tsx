import { Recycle } from "lucide-react";
import { Link } from "react-router";
import type { Grid, GridCell } from "../../api/schema";
import { looks, StateIcon } from "../../components/State";
import { nodePath, refOf, runPath } from "../../paths";
import { briefCount, duration, plural } from "../../text/format";

export function NodeGrid({ keyspace, grid }: { keyspace: string; grid: Grid }) {
  return (
    <div className="table-frame node-grid" tabIndex={0}>
      <table aria-label="Nodes by run">
        <thead>
          <tr>
            <th scope="col">Node</th>
            {grid.runs.map((run) => (
              <th key={run.id} scope="col">
                <Link className="row plain" to={runPath(refOf(run))} title={run.description}><StateIcon state={run.state} />Run {run.number}</Link>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {grid.nodes.map(({ name, description, cells }) => (
            <tr key={name}>
              <th scope="row" className="clip" title={description}>{name}</th>
              {grid.runs.map(({ id, number }) => <Cell key={id} keyspace={keyspace} node={name} cell={cells.find(({ run }) => run === number)} />)}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Cell({ keyspace, node, cell }: { keyspace: string; node: string; cell?: GridCell }) {
  if (!cell) return <td />;
  const { tone, label } = looks[cell.state];
  const succeeded = cell.state === "succeeded";
  const summary = succeeded ? `${plural(cell.rows, "row")} in ${duration(cell.milliseconds)}` : label;
  return (
    <td>
      <Link to={nodePath({ keyspace, run: cell.run }, node)} data-tone={cell.reused ? "reused" : tone} title={`${node} in run ${cell.run}: ${summary}`}>
        {cell.reused && <Recycle role="img" aria-label="Reused" />}
        {succeeded ? briefCount(cell.rows) : label}
      </Link>
    </td>
  );
}
