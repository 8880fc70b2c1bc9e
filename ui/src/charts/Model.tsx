import type { ReactNode } from "react";
import { Loaded } from "../components/Loaded";
import type { TableRef } from "../paths";
import { capitalized, count } from "../text/format";
import { type Cells, numberOf, rounded, useRecords } from "./records";

const words = (name: string | null | undefined) => capitalized((name ?? "").replaceAll("_", " "));

/** Model says what a model is, and hands on its rows of some parts. */
export function Model({ table, parts, children }: { table: TableRef; parts: string[]; children: (rows: Cells[]) => ReactNode }) {
  const query = useRecords(table, ["format", "target", "fact", ...parts].map((part) => `r.part == "${part}"`).join(" || "));
  return (
    <Loaded query={query}>
      {(rows) => (
        <>
          <div className="facts padded model">
            {rows.map(({ part, name, value }, index) => {
              const number = numberOf(value);
              if (part === "format") return <strong key={index} className="text">{name === "k_means" ? "K-means" : words(name)}</strong>;
              if (part === "target") return <span key={index}>predicts <code className="text">{name}</code></span>;
              return part === "fact" && <span key={index}>{words(name)}: {Number.isInteger(number) ? count(number) : rounded(number)}</span>;
            })}
          </div>
          {children(rows.filter(({ part }) => parts.includes(part ?? "")))}
        </>
      )}
    </Loaded>
  );
}
