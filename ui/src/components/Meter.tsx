import type { Tone } from "./Badge";

/** Meter draws a share that the text beside it gives in figures. */
export function Meter({ done, total, tone = "busy" }: { done: number; total: number; tone?: Tone }) {
  return (
    <span className="meter" data-tone={tone}>
      <span style={{ width: `${total && (100 * done) / total}%` }} />
    </span>
  );
}
