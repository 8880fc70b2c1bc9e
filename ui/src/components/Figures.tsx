import { count } from "../text/format";
import type { Tone } from "./Badge";

export interface Figure {
  label: string;
  /** A figure without a value is left out. */
  value: number | undefined;
  tone?: Tone;
}

export function Figures({ figures }: { figures: Figure[] }) {
  return (
    <dl className="figures">
      {figures.map(({ label, value, tone }) => value !== undefined && (
        <div key={label} data-tone={value ? tone : undefined}>
          <dt>{label}</dt>
          <dd>{count(value)}</dd>
        </div>
      ))}
    </dl>
  );
}
