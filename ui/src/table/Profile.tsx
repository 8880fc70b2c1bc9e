import { scaleBand, scaleLinear } from "@visx/scale";
import { Bar } from "@visx/shape";
import { Fragment } from "react";
import { api, frozen } from "../api/client";
import type { Bin, ColumnProfile } from "../api/schema";
import { Card } from "../components/Card";
import { Loaded } from "../components/Loaded";
import { Meter } from "../components/Meter";
import type { TableRef } from "../paths";
import { count, percent, plural } from "../text/format";
import { Value } from "./Value";

export default function Profile({ table }: { table: TableRef }) {
  const profile = api.useQuery("get", "/api/keyspaces/{keyspace}/runs/{run}/tables/{table}/profile", { params: { path: table } }, frozen);
  return (
    <Loaded query={profile}>
      {({ rows, columns }) => <div className="profiles">{columns.map((column) => <Column key={column.name} column={column} rows={rows} />)}</div>}
    </Loaded>
  );
}

function Column({ column, rows }: { column: ColumnProfile; rows: number }) {
  const facts = Object.entries({
    Distinct: `${column.estimated ? "about " : ""}${count(column.distinct)}`,
    Nulls: column.nulls ? `${count(column.nulls)} (${percent(column.nulls, rows)})` : "0",
    "Not finite": column.non_finite && count(column.non_finite),
    Min: column.min, Max: column.max, Sum: column.sum, Mean: column.mean,
  });
  return (
    <Card title={column.name} actions={<code className="quiet">{column.type}</code>}>
      <div className="padded grow">
        {column.histogram ? <Histogram name={column.name} bins={column.histogram} /> : <Commonest column={column} />}
      </div>
      <dl className="pairs padded">
        {facts.map(([name, value]) => typeof value === "string" && <Fragment key={name}><dt>{name}</dt><dd className="mono"><Value text={value} /></dd></Fragment>)}
      </dl>
    </Card>
  );
}

const plot = { width: 300, height: 110 };

function Histogram({ name, bins }: { name: string; bins: Bin[] }) {
  const most = Math.max(...bins.map(({ rows }) => rows));
  const x = scaleBand({ domain: [...bins.keys()], range: [0, plot.width], paddingInner: 0.14 });
  const height = scaleLinear({ domain: [0, most], range: [0, plot.height] });
  return (
    <figure className="histogram quiet small">
      <div>Up to {plural(most, "row")} a bar</div>
      <svg viewBox={`0 0 ${plot.width} ${plot.height}`} preserveAspectRatio="none" role="img" aria-label={`Histogram of ${name}`}>
        {bins.map(({ from, to, rows }, index) => {
          const size = rows && Math.max(height(rows), 2); // A rare value must not vanish.
          return (
            <g key={index}>
              <title>{`${from} to ${to}: ${plural(rows, "row")}`}</title>
              <Bar x={x(index)} width={x.step()} height={plot.height} fill="transparent" />
              <Bar className="bin" x={x(index)} y={plot.height - size} width={x.bandwidth()} height={size} />
            </g>
          );
        })}
      </svg>
      <figcaption className="row"><span className="grow">{bins[0]?.from}</span>{bins.at(-1)?.to}</figcaption>
    </figure>
  );
}

function Commonest({ column: { top = [], estimated } }: { column: ColumnProfile }) {
  const most = Math.max(...top.map(({ rows }) => rows));
  if (top.length === 0) return <p className="quiet">There are no values.</p>;
  if (most === 1 && top.length > 1) return <p className="quiet">No value repeats{estimated && " in a sample"}.</p>;
  return (
    <ul className="commonest" aria-label="Commonest values">
      {top.map(({ value, rows }) => (
        <li key={value}>
          <span className="mono clip" title={value}><Value text={value} /></span>
          <Meter done={rows} total={most} tone="accent" />
          <span className="number quiet small">{count(rows)}</span>
        </li>
      ))}
    </ul>
  );
}
