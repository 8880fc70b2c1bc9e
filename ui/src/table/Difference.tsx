import { Equal } from "lucide-react";
import type { ComparedColumn, Row, TableDiff } from "../api/schema";
import { Badge, type Tone } from "../components/Badge";
import { Callout } from "../components/Callout";
import { Empty } from "../components/Empty";
import { Figures } from "../components/Figures";
import { Table } from "../components/Table";
import { count, plural } from "../text/format";
import { isNumeric, Value } from "./Value";

/** Difference shows how a table differs between two runs. */
export function Difference({ diff }: { diff: TableDiff }) {
  const differing = diff.added + diff.removed + diff.changed;
  if (differing === 0 && diff.schema.length === 0) return <Empty icon={Equal} title={`The same ${plural(diff.rows_after, "row")} as in run ${diff.from}`} />;
  const shown = diff.sample.added.length + diff.sample.removed.length + diff.sample.changed.length;
  return (
    <div className="difference">
      <div className="padded stack">
        <Figures
          figures={[
            { label: "Changed", value: diff.changed, tone: "warn" }, { label: "Added", value: diff.added, tone: "good" },
            { label: "Removed", value: diff.removed, tone: "bad" }, { label: "Unchanged", value: diff.unchanged },
          ]}
        />
        {diff.schema.map(({ name, before, after }) => (
          <Callout key={name} tone="warn">Column <code>{name}</code> was {before ?? "absent"} and is {after ?? "absent"}. Its values are not compared.</Callout>
        ))}
        {diff.ambiguous_keys > 0 && <Callout tone="warn">The rows of {plural(diff.ambiguous_keys, "repeated key")} cannot be paired, and count as removed and added.</Callout>}
      </div>
      {diff.totals.length > 0 && <Totals diff={diff} />}
      {shown > 0 && <Sample diff={diff} />}
      <p className="quiet small">
        {shown < differing && `These are ${count(shown)} of ${count(differing)} rows. `}
        {diff.key.length ? `Rows are paired by ${diff.key.join(", ")}.` : "The table has no key, so a row that changed counts as removed and added."}
      </p>
    </div>
  );
}

function Totals({ diff }: { diff: TableDiff }) {
  return (
    <div className="totals">
      <Table label="Sums" headings={["Sum of", { figure: `Run ${diff.from}` }, { figure: `Run ${diff.to}` }, { figure: "Change" }]}>
        {diff.totals.map(({ name, before, after, change }) => (
          <tr key={name}>
            <th scope="row">{name}</th>
            <td className="number mono quiet">{before}</td>
            <td className="number mono">{after}</td>
            <td className="number mono">{/[1-9IN]/.test(change) ? <strong>{change.replace(/^(?=\d)/, "+")}</strong> : <span className="quiet">none</span>}</td>
          </tr>
        ))}
      </Table>
    </div>
  );
}

function Sample({ diff: { columns, sample } }: { diff: TableDiff }) {
  return (
    <div className="sample">
      <Table label="Rows that differ" headings={["Row", ...columns.map(({ name, type }) => (isNumeric(type) ? { figure: name } : name))]}>
        {sample.changed.map(({ before, after }) => <SampleRow key={after.position} label="Changed" tone="warn" columns={columns} row={after} was={before} />)}
        {sample.added.map((row) => <SampleRow key={row.position} label="Added" tone="good" columns={columns} row={row} />)}
        {sample.removed.map((row) => <SampleRow key={row.position} label="Removed" tone="bad" columns={columns} row={row} />)}
      </Table>
    </div>
  );
}

function SampleRow({ label, tone, columns, row, was = row }: { label: string; tone: Tone; columns: ComparedColumn[]; row: Row; was?: Row }) {
  return (
    <tr>
      <th scope="row"><Badge tone={tone}>{label}</Badge></th>
      {columns.map(({ name, type }, index) => (
        <td key={name} className={isNumeric(type) ? "mono number" : "mono nowrap"}>
          {was.cells[index] === row.cells[index]
            ? <Value text={row.cells[index]} />
            : <><del><Value text={was.cells[index]} /></del><span className="quiet"> → </span><ins data-tone="warn"><Value text={row.cells[index]} /></ins></>}
        </td>
      ))}
    </tr>
  );
}
