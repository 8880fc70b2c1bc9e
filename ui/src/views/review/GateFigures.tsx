import { Link } from "react-router";
import type { Gate } from "../../api/schema";
import { Card } from "../../components/Card";
import { Figures } from "../../components/Figures";
import { Table } from "../../components/Table";
import { nodePath, tablePath } from "../../paths";
import { count } from "../../text/format";

/** runOfNode is the run that has one of a gate's nodes: the gate's own, or an earlier one. */
export const runOfNode = ({ run, elsewhere }: Gate, node: string) => ({ keyspace: run.keyspace, run: elsewhere?.[node] ?? run.number });

export function GateFigures({ gate }: { gate: Gate }) {
  const checks = gate.nodes.flatMap((node) => node.checks ?? []);
  const passed = checks.filter((check) => check.passed).length;
  return (
    <div className="card padded">
      <Figures
        figures={[
          { label: "Rows at the gate", value: gate.tables.reduce((sum, { feeds, rows }) => sum + (feeds ? rows : 0), 0) },
          { label: "Checks passed", value: passed, tone: "good" },
          { label: "Checks not passed", value: checks.length - passed, tone: "warn" },
          { label: "Rows rejected", value: gate.rejected, tone: "warn" },
          { label: "Rows unmatched", value: gate.unmatched, tone: "warn" },
        ]}
      />
    </div>
  );
}

/** SetAside says where on the way to a gate rows were rejected or found no match. */
export function SetAside({ gate }: { gate: Gate }) {
  const nodes = gate.nodes.filter(({ counts }) => counts.rejected ?? counts.unmatched);
  if (nodes.length === 0) return null;
  return (
    <Card title="Rows that need a look">
      <Table label="Rows that need a look" headings={["Node", { figure: "Rejected" }, { figure: "Unmatched" }]}>
        {nodes.map(({ name, table = name, counts: { rejected, unmatched } }) => (
          <tr key={name}>
            <th scope="row" className="wrap"><Link className="plain" to={nodePath(runOfNode(gate, name), name)}>{name}</Link></th>
            <td className="number">{rejected && <Link className="inline" to={tablePath(runOfNode(gate, name), name, `${table}.rejects`)}>{count(rejected)}</Link>}</td>
            <td className="number">{unmatched && count(unmatched)}</td>
          </tr>
        ))}
      </Table>
    </Card>
  );
}
