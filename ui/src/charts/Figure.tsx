import "./charts.css";
import { type ReactNode, useState } from "react";
import { Choice } from "../components/Choice";
import { Pager } from "../components/Pager";
import { Table } from "../components/Table";
import { Value } from "../table/Value";
import type { Cells } from "./records";

const pageSize = 12;

interface Props {
  label: string;
  caption: ReactNode;
  /** columns and rows are the same facts as a table. */
  columns: string[];
  rows: Cells[];
  children: ReactNode;
}

/** Figure shows a picture with its caption or, for whoever prefers, a table. */
export function Figure({ label, caption, columns, rows, children }: Props) {
  const [view, setView] = useState("picture");
  const [offset, setOffset] = useState(0);
  return (
    <>
      <figure className="figure">
        <figcaption className="row padded">
          <span className="grow quiet">{caption}</span>
          <Choice label={`View of ${label}`} value={view} onChange={setView} options={[{ value: "picture", label: "Picture" }, { value: "table", label: "Table" }]} />
        </figcaption>
        {view === "picture" ? children : (
          <Table label={label} headings={columns}>
            {rows.slice(offset, offset + pageSize).map((row, index) => (
              <tr key={index}>{columns.map((column) => <td key={column} className="mono"><Value text={row[column]} /></td>)}</tr>
            ))}
          </Table>
        )}
      </figure>
      {view === "table" && <Pager offset={offset} size={pageSize} total={rows.length} onChange={setOffset} />}
    </>
  );
}
