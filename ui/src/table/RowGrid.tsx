import "./table.css";
import { useVirtualizer } from "@tanstack/react-virtual";
import { Fragment, useEffect, useMemo, useRef, useState } from "react";
import type { Field, Row } from "../api/schema";
import { Dialog } from "../components/Dialog";
import { count } from "../text/format";
import { isNumeric, Value } from "./Value";

const rowHeight = 29;
/** nearEnd is how few rows may lie below the last one shown before more are asked for. */
const nearEnd = 40;
const widestText = 60;

/** widthsOf sizes columns in characters. Only text is ever cut short: half a number would be another number. */
function widthsOf(columns: Field[], rows: Row[]): number[] {
  return columns.map(({ name, type }, index) => {
    const longest = rows.reduce((most, { cells }) => Math.max(most, cells[index]?.length ?? 0), 5);
    return Math.max(isNumeric(type) ? longest : Math.min(longest, widestText), name.length, type.length);
  });
}

interface Props {
  label: string;
  columns: Field[];
  rows: Row[];
  /** onNearEnd is given while there are more rows to fetch. */
  onNearEnd?: () => unknown;
}

/** RowGrid renders only the rows that are in view. */
export function RowGrid({ label, columns, rows, onNearEnd }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const [opened, setOpened] = useState<Row>();
  const virtual = useVirtualizer({ count: rows.length, getScrollElement: () => frame.current, estimateSize: () => rowHeight, overscan: 12, useFlushSync: false });
  const items = virtual.getVirtualItems();
  const last = items.at(-1)?.index ?? 0;
  useEffect(() => {
    if (last >= rows.length - nearEnd) onNearEnd?.();
  }, [last, rows.length, onNearEnd]);

  const widths = useMemo(() => [Math.max(count((rows.at(-1)?.position ?? 0) + 1).length, 3), ...widthsOf(columns, rows)], [columns, rows]);
  const classes = columns.map(({ type }) => (isNumeric(type) ? "number" : undefined));
  return (
    <div className="row-grid" ref={frame} tabIndex={0} role="group" aria-label={label}>
      <table aria-label={label}>
        <colgroup>{widths.map((width, index) => <col key={index} style={{ width: `calc(${width}ch + 30px)` }} />)}</colgroup>
        <thead>
          <tr>
            <th scope="col" className="number">Row</th>
            {columns.map(({ name, type }, index) => <th key={name} scope="col" className={classes[index]}><strong>{name}</strong>{type}</th>)}
            <td />
          </tr>
        </thead>
        <tbody>
          <tr aria-hidden style={{ height: items[0]?.start ?? 0 }} />
          {rows.slice(items[0]?.index, last + 1).map((row) => (
            <tr key={row.position} style={{ height: rowHeight }}>
              <th scope="row" className="number">
                <button type="button" title="Show the whole row" onClick={() => setOpened(row)}>{count(row.position + 1)}</button>
              </th>
              {row.cells.map((cell, index) => <td key={index} className={classes[index]}><Value text={cell} /></td>)}
              <td />
            </tr>
          ))}
          <tr aria-hidden style={{ height: Math.max(rows.length - last - 1, 0) * rowHeight }} />
        </tbody>
      </table>
      {opened && <WholeRow columns={columns} row={opened} onClose={() => setOpened(undefined)} />}
    </div>
  );
}

function WholeRow({ columns, row, onClose }: { columns: Field[]; row: Row; onClose: () => void }) {
  const title = `Row ${count(row.position + 1)}`;
  return (
    <Dialog label={title} onClose={onClose}>
      <form method="dialog" className="stack">
        <h2>{title}</h2>
        <dl className="pairs">
          {columns.map(({ name }, index) => <Fragment key={name}><dt>{name}</dt><dd><pre><Value text={row.cells[index]} /></pre></dd></Fragment>)}
        </dl>
        <footer><button className="button">Close</button></footer>
      </form>
    </Dialog>
  );
}
