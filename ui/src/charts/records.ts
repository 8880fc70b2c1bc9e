import { useQuery } from "@tanstack/react-query";
import { bodyOf, frozen, http } from "../api/client";
import type { Page } from "../api/schema";
import type { TableRef } from "../paths";
import { percent } from "../text/format";

/** Cells is a row by its columns' names. Each value is the server's own text. */
export type Cells = Record<string, string | null | undefined>;

export const recordsOf = ({ columns, rows }: Page): Cells[] =>
  rows.map(({ cells }) => Object.fromEntries(columns.map(({ name }, index) => [name, cells[index]])));

/** useRecords fetches all the rows of a small table that pass a filter. */
export function useRecords(table: TableRef, where?: string) {
  return useQuery({
    ...frozen,
    queryKey: ["records", table, where],
    queryFn: async ({ signal }) => {
      const pages: Page[] = [];
      for (let from: number | undefined = 0; from !== undefined; from = pages.at(-1)?.next) {
        const params = { path: table, query: { where, from, limit: 10_000 } };
        pages.push(await bodyOf(http.GET("/api/keyspaces/{keyspace}/runs/{run}/tables/{table}/rows", { params, signal })));
      }
      return pages.flatMap(recordsOf);
    },
  });
}

/** numberOf is NaN for a null, which Number would make 0. */
export const numberOf = (text: string | null | undefined) => Number(text ?? NaN);

const significant = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 4 });

/** rounded is a figure for a chart. The table that is drawn has all its digits. */
export function rounded(value: number): string {
  const size = Math.abs(value);
  return size !== 0 && (size < 1e-4 || size >= 1e12) ? value.toExponential(2) : significant.format(value + 0);
}

/** chance never rounds to impossible or certain what is neither. */
export function chance(probability: number): string {
  if (probability > 0.999 && probability < 1) return ">99.9%";
  return probability > 0 && probability < 0.001 ? "<0.1%" : percent(probability, 1);
}
