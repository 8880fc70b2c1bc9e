import { Download } from "lucide-react";
import type { Format } from "../api/schema";
import { withQuery } from "../paths";

const formats: { format: Format; label: string; help: string }[] = [
  { format: "spreadsheet", label: "CSV for a spreadsheet", help: "Text stays text, and no formula runs" },
  { format: "csv", label: "CSV", help: "Every value as it is" },
  { format: "ndjson", label: "NDJSON", help: "One object a line" },
];

/** Downloads offers all the rows that pass the filter. */
export function Downloads({ apiPath, choice }: { apiPath: string; choice: { where?: string; part?: number; version?: number } }) {
  return (
    <details
      className="menu"
      onBlur={({ currentTarget: menu, relatedTarget }) => (menu.open &&= menu.contains(relatedTarget))}
      onKeyDown={({ currentTarget: menu, key }) => (menu.open &&= key !== "Escape")}
    >
      <summary className="button"><Download />Download</summary>
      <ul>
        {formats.map(({ format, label, help }) => (
          <li key={format}>
            <a tabIndex={0} href={withQuery(`${apiPath}/download`, { ...choice, format })} download>
              {label} <span className="quiet small">{help}</span>
            </a>
          </li>
        ))}
      </ul>
    </details>
  );
}
