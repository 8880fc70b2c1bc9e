/** Which tables can be drawn, and how. It goes by a table's shape, so a model that was read back from a file or a dataset is drawn too. */
import { type ComponentType, lazy } from "react";
import type { Field } from "../api/schema";
import type { TableRef } from "../paths";
import { isNumeric } from "../table/Value";

export interface ChartProps {
  table: TableRef;
}

interface Drawing {
  title: string;
  /** has lists the columns that it needs. One that ends in # must hold numbers. */
  has: string[];
  /** also is what else must be true of the table. */
  also?: (table: Shape) => boolean;
  /** mostRows keeps a chart that fetches all its rows away from a large table that happens to have its columns. */
  mostRows?: number;
  Chart: ComponentType<ChartProps>;
}

interface Shape {
  columns: Field[];
  rows: number;
  /** kind is that of the node whose main table it is. */
  kind?: string;
}

const modelRows = 250_000;

/** comparedFields returns the fields that a table of scored pairs explains. */
export function comparedFields(columns: Field[]): string[] {
  const names = columns.map(({ name }) => name);
  const fields = names.filter((name) => name.endsWith("_level")).map((name) => name.replace(/_level$/, ""));
  return fields.filter((field) => ["left", "right", "weight"].every((suffix) => names.includes(`${field}_${suffix}`)));
}

// The first that fits is used.
const drawings: Drawing[] = [
  { title: "Decision tree", has: ["part", "node#", "parent#", "condition", "rows#", "value#"], mostRows: modelRows, Chart: lazy(() => import("./Tree")) },
  { title: "Cluster sizes", has: ["part", "cluster#", "rows#", "scaled#"], mostRows: modelRows, Chart: lazy(() => import("./Clusters")) },
  { title: "Coefficients", has: ["part", "name", "category", "value#", "scaled#"], mostRows: modelRows, Chart: lazy(() => import("./Coefficients")) },
  { title: "ROC curve", has: ["threshold", "false_positive_rate#", "true_positive_rate#"], mostRows: 5000, Chart: lazy(() => import("./Roc")) },
  { title: "Residuals", has: ["actual#", "predicted#", "residual#"], mostRows: 5000, Chart: lazy(() => import("./Residuals")) },
  {
    title: "Confusion matrix", has: ["actual", "predicted", "count#"], also: ({ columns }) => columns.length === 3, mostRows: 100_000,
    Chart: lazy(() => import("./Confusion")),
  },
  { title: "Match weights", has: ["field", "level", "m#", "u#", "weight#"], mostRows: 1000, Chart: lazy(() => import("./Weights")) },
  {
    title: "Pairs, field by field", has: ["left_id", "right_id", "match", "probability#", "weight#"], also: ({ columns }) => comparedFields(columns).length > 0,
    Chart: lazy(() => import("./Pairs")),
  },
  { title: "Entity sizes", has: ["records#"], also: ({ kind }) => kind === "best_record", Chart: lazy(() => import("./Entities")) },
];

/** drawingOf returns how to draw a table, if it can be drawn. */
export function drawingOf(table: Shape): Drawing | undefined {
  const names = table.columns.flatMap(({ name, type }) => (isNumeric(type) ? [name, `${name}#`] : [name]));
  return drawings.find(({ has, also, mostRows = Infinity }) =>
    table.rows > 0 && table.rows <= mostRows && has.every((name) => names.includes(name)) && (also?.(table) ?? true));
}
