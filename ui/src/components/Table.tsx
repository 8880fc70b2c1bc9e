import type { ReactNode } from "react";

/** A heading is its text. One that is a figure's is set to the right, and one that is unseen is only read aloud. */
export type Heading = string | { figure: string } | { unseen: string };

function HeadingCell({ heading }: { heading: Heading }) {
  if (typeof heading === "string") return <th scope="col">{heading}</th>;
  if ("figure" in heading) return <th scope="col" className="number">{heading.figure}</th>;
  return <th scope="col"><span className="unseen">{heading.unseen}</span></th>;
}

/** Table is for short lists. Stored rows go in a RowGrid. */
export function Table({ label, headings, children }: { label: string; headings: Heading[]; children: ReactNode }) {
  return (
    <div className="table-frame" tabIndex={0}>
      <table aria-label={label}>
        <thead>
          <tr>{headings.map((heading, index) => <HeadingCell key={index} heading={heading} />)}</tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}
