import "./charts.css";
import { scaleLinear } from "@visx/scale";
import { type ReactNode, useState } from "react";
import { Pager } from "../components/Pager";
import { type Heading, Table } from "../components/Table";

const pageSize = 50;

interface BarRow {
  /** cells come before the bar. The first names the row. */
  cells: ReactNode[];
  value: number;
  /** figures come after it, and give its value in text. */
  figures: ReactNode[];
}

interface Props {
  label: string;
  headings: string[];
  /** measure heads the bars. */
  measure: string;
  figures: string[];
  rows: BarRow[];
}

/** Bars is a bar chart that is also its own table. All its pages have one scale. */
export function Bars({ label, headings, measure, figures, rows }: Props) {
  const [offset, setOffset] = useState(0);
  const values = rows.map(({ value }) => value).filter(Number.isFinite);
  const domain = [values.reduce((a, b) => Math.min(a, b), 0), values.reduce((a, b) => Math.max(a, b), 0)];
  const x = scaleLinear({ domain, range: [0.5, 99.5] });
  const columns: Heading[] = [...headings, measure, ...figures.map((figure) => ({ figure }))];
  return (
    <>
      <div className="bars">
        <Table label={label} headings={columns}>
          {rows.slice(offset, offset + pageSize).map(({ cells: [name, ...cells], value, figures: texts }, row) => (
            <tr key={row}>
              <th scope="row">{name}</th>
              {cells.map((cell, index) => <td key={index}>{cell}</td>)}
              <td className="bar">{Number.isFinite(value) && <Bar zero={x(0)} end={x(value)} />}</td>
              {texts.map((text, index) => <td key={index} className="number">{text}</td>)}
            </tr>
          ))}
        </Table>
      </div>
      <Pager offset={offset} size={pageSize} total={rows.length} onChange={setOffset} />
    </>
  );
}

function Bar({ zero, end }: { zero: number; end: number }) {
  return (
    <svg aria-hidden data-tone={end < zero ? "warn" : "accent"}>
      <rect x={`${Math.min(zero, end)}%`} width={`${Math.abs(end - zero)}%`} y="50%" height={14} transform="translate(0 -7)" rx={2} />
      <line x1={`${zero}%`} x2={`${zero}%`} y2="100%" />
    </svg>
  );
}
