import { useState } from "react";
import type { PeriodSize } from "../../api/schema";
import { Card } from "../../components/Card";
import { Pager } from "../../components/Pager";
import { Table } from "../../components/Table";
import { Moment } from "../../components/Time";
import { count } from "../../text/format";
import { useDataset } from "./DatasetPage";
import { Change, Sources, WrittenBy } from "./Revision";

const periodsAPage = 12;

export function DatasetOverview() {
  const portrait = useDataset();
  const { columns, periods, cursors, writer } = portrait;
  const indexes = Object.entries(portrait.indexes);
  return (
    <div className="sidebar-layout">
      <div className="stack">
        <Card title="Columns">
          <Table label="Columns" headings={["Name", "Type"]}>
            {columns.map(({ name, type }) => <tr key={name} className="mono"><th scope="row">{name}</th><td className="quiet">{type}</td></tr>)}
          </Table>
        </Card>
        {periods.length > 0 && <Periods periods={periods} />}
        {cursors.length > 0 && (
          <Card title="Cursors" note="How far each incremental source has been taken in">
            <Table label="Cursors" headings={["Name", "Source", "Position"]}>
              {cursors.map(({ name, source, position }) => <tr key={name} className="mono wrap"><th scope="row">{name}</th><td>{source}</td><td>{position}</td></tr>)}
            </Table>
          </Card>
        )}
      </div>
      <div className="stack">
        <Card title="This version">
          <dl className="pairs padded">
            <dt>Change</dt><dd><Change revision={portrait} /></dd>
            <dt>When</dt><dd><Moment time={portrait.at} /></dd>
            <dt>By</dt><dd><WrittenBy writer={writer} /></dd>
            {writer.sources && <><dt>Sources</dt><dd><Sources writer={writer} /></dd></>}
          </dl>
        </Card>
        <Card title="Indexes">
          {indexes.length === 0 ? <p className="padded quiet">There is none. A published query needs one.</p> : (
            <ul className="list">
              {indexes.map(([name, key]) => <li key={name} className="wrap"><strong>{name}</strong> <code className="quiet">{[key].flat().join(", ")}</code></li>)}
            </ul>
          )}
        </Card>
      </div>
    </div>
  );
}

function Periods({ periods }: { periods: PeriodSize[] }) {
  const [offset, setOffset] = useState(0);
  return (
    <Card title="Periods">
      <Table label="Periods" headings={["Period", { figure: "Rows" }, { figure: "Parts" }]}>
        {periods.slice(offset, offset + periodsAPage).map(({ period, rows, parts }) => (
          <tr key={period}><th scope="row" className="wrap">{period}</th><td className="number">{count(rows)}</td><td className="number">{count(parts)}</td></tr>
        ))}
      </Table>
      <Pager offset={offset} size={periodsAPage} total={periods.length} onChange={setOffset} />
    </Card>
  );
}
