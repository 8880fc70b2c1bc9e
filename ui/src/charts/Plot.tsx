import { AxisBottom, AxisLeft } from "@visx/axis";
import { scaleLinear } from "@visx/scale";
import type { ReactNode } from "react";

const [width, height] = [520, 340];
const margin = { top: 10, right: 24, bottom: 46, left: 72 };
const ticks = 5;

interface Dimension {
  label: string;
  domain: [number, number];
}

type Scale = ReturnType<typeof scaleLinear<number>>;

const brief = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 6 });
const tickFormat = (value: { valueOf: () => number }) => brief.format(value.valueOf());

/** Plot draws two axes and their grid. Its children are given the scales. */
export function Plot({ label, across, up, children }: { label: string; across: Dimension; up: Dimension; children: (x: Scale, y: Scale) => ReactNode }) {
  const x = scaleLinear({ domain: across.domain, range: [margin.left, width - margin.right] }).nice(ticks);
  const y = scaleLinear({ domain: up.domain, range: [height - margin.bottom, margin.top] }).nice(ticks);
  return (
    <svg className="plot" viewBox={`0 0 ${width} ${height}`} role="img" aria-label={label}>
      {y.ticks(ticks).map((tick) => <line key={tick} className="rule" x1={margin.left} x2={width - margin.right} y1={y(tick)} y2={y(tick)} />)}
      <AxisBottom scale={x} top={height - margin.bottom} numTicks={ticks} tickFormat={tickFormat} label={across.label} labelOffset={14} tickLength={4} />
      <AxisLeft scale={y} left={margin.left} numTicks={ticks} tickFormat={tickFormat} label={up.label} labelOffset={48} hideAxisLine hideTicks />
      {children(x, y)}
    </svg>
  );
}
