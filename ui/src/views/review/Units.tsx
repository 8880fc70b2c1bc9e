import { Ban, Check, RotateCw } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import type { Gate, GateTable, Unit } from "../../api/schema";
import { Card } from "../../components/Card";
import { Pager } from "../../components/Pager";
import { StateIcon } from "../../components/State";
import { Table } from "../../components/Table";
import { tablePath, withQuery } from "../../paths";
import { baseName, count } from "../../text/format";
import { Rerun } from "../rerun/Rerun";
import { Approve, Reject } from "./Decide";

const pageSize = 20;

/** Units lists the batches that feed a gate, each of which can be decided alone. */
export function Units({ gate }: { gate: Gate }) {
  const [offset, setOffset] = useState(0);
  const units = gate.tables.filter(({ feeds }) => feeds).flatMap((table) => table.units.map((unit) => ({ table, unit })));
  return (
    <Card title="Batches" note={`${count(units.length - gate.remaining)} of ${count(units.length)} approved`}>
      <Table label="Batches at the gate" headings={["Source", "Table", { figure: "Rows" }, "Approval", { unseen: "Actions" }]}>
        {units.slice(offset, offset + pageSize).map(({ table, unit }) => <UnitRow key={unit.number} gate={gate} table={table} unit={unit} />)}
      </Table>
      <Pager offset={offset} size={pageSize} total={units.length} onChange={setOffset} />
    </Card>
  );
}

function UnitRow({ gate, table, unit }: { gate: Gate; table: GateTable; unit: Unit }) {
  const name = baseName(unit.label);
  const rows = withQuery(tablePath({ keyspace: gate.run.keyspace, run: table.run }, table.node, table.name), { part: unit.batch });
  const button = (label: string) => ({ label, "aria-label": `${label} ${name}`, className: "small bare" });
  const { approval } = unit;
  return (
    <tr>
      <th scope="row" className="wrap"><Link className="plain" to={rows} title={unit.label}>{name}</Link></th>
      <td className="quiet">{table.name}</td>
      <td className="number">{count(unit.rows)}</td>
      <td>
        {approval ? (
          <span className="row" title={approval.comment}>
            <StateIcon state="approved" />{approval.user}{approval.run !== gate.run.number && <span className="quiet nowrap">in run {approval.run}</span>}
          </span>
        ) : <span className="quiet">Not yet</span>}
      </td>
      <td className="snug">
        <div className="row unit-actions">
          {table.run === gate.run.number && <Rerun button={{ ...button("Re-run"), icon: RotateCw }} node={table.node} batch={unit.batch} />}
          {gate.state === "open" && !approval && (
            <>
              <Reject gate={gate} unit={unit} button={{ ...button("Reject"), icon: Ban }} />
              <Approve gate={gate} unit={unit} button={{ ...button("Approve"), icon: Check, className: "small" }} />
            </>
          )}
        </div>
      </td>
    </tr>
  );
}
