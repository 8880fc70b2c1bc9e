import { AxisTop } from "@visx/axis";
import { scaleLinear } from "@visx/scale";
import { useEffect, useRef, useState } from "react";
import { useNavigate } from "react-router";
import { nodePath, withQuery } from "../../paths";
import { useTheme } from "../../shell/theme";
import { count, duration, plural } from "../../text/format";
import type { Bar, Lane } from "./timelineRows";
import { useRun } from "./useRun";
import { useZoom } from "./useZoom";

const trackHeight = 24;
const axisHeight = 28;

type Scale = ReturnType<typeof scaleLinear<number>>;

export function TimelineChart({ lanes, length }: { lanes: Lane[]; length: number }) {
  const plot = useRef<HTMLDivElement>(null);
  const { width, transform, onKeyDown } = useZoom(plot);
  const [pointed, setPointed] = useState<Bar>();
  const scale = transform.rescaleX(scaleLinear<number>({ domain: [0, length], range: [0, width] }));
  const ticks = scale.ticks(width / 130).filter((tick) => Number.isInteger(tick) && scale(tick) < width - 60);
  return (
    <>
      <div className="timeline">
        <ul style={{ paddingTop: axisHeight }}>
          {lanes.map(({ name, tracks }) => <li key={name} className="clip" title={name} style={{ height: tracks.length * trackHeight }}>{name}</li>)}
        </ul>
        <div ref={plot} role="img" aria-label="Attempts over time. Plus and minus zoom, and the arrows pan." tabIndex={0} onKeyDown={onKeyDown}>
          <svg width={width} height={axisHeight}>
            <AxisTop
              scale={scale} top={axisHeight - 6} tickValues={ticks} tickLength={4} tickFormat={(tick) => tickText(Number(tick))}
              tickLabelProps={{ textAnchor: "start", dy: -2 }}
            />
          </svg>
          {lanes.map((lane) => <LaneCanvas key={lane.name} lane={lane} scale={scale} width={width} onPoint={setPointed} />)}
        </div>
      </div>
      <footer>
        <span className="grow clip">{pointed ? <span className="text">{describe(pointed)}</span> : "Scroll to zoom, drag to pan, and click a batch to open it."}</span>
        <span className="key" data-tone="accent">Succeeded</span>
        <span className="key" data-tone="busy">Unfinished</span>
        <span className="key" data-tone="warn">Interrupted</span>
        <span className="key" data-tone="bad">Failed</span>
      </footer>
    </>
  );
}

const tickText = (time: number) => (time < 1000 ? `${time} ms` : `${count(time / 1000)} s`);

const describe = ({ stage, batch, start, end, outcome, rows }: Bar) =>
  [stage.node, `${stage.name} batch ${batch}`, outcome || "unfinished", duration(end - start), `${plural(rows, "row")} read`].join(" · ");

function colourOf({ outcome }: Bar): string {
  return { "": "--busy", succeeded: "--accent", failed: "--bad", "gave up": "--bad", crashed: "--bad" }[outcome] ?? "--warn";
}

/** paint draws on a canvas, because a run may have tens of thousands of attempts. */
function paint(canvas: HTMLCanvasElement, { tracks }: Lane, scale: Scale, width: number) {
  canvas.width = width * devicePixelRatio;
  canvas.height = tracks.length * trackHeight * devicePixelRatio;
  const pen = canvas.getContext("2d");
  if (!pen) return;
  const style = getComputedStyle(canvas);
  const colours = new Map(["--busy", "--accent", "--bad", "--warn", "--surface"].map((name) => {
    canvas.style.color = `var(${name})`; // Only a property resolves light-dark().
    return [name, style.color];
  }));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `500 11px ${style.fontFamily}`;
  tracks.forEach((track, row) => {
    for (const bar of track) {
      const left = Math.max(scale(bar.start), 0);
      const span = Math.min(scale(bar.end), width) - left;
      if (span < 0) continue;
      pen.globalAlpha = bar.outcome === "succeeded" && bar.shade % 2 ? 0.72 : 1;
      pen.fillStyle = colours.get(colourOf(bar)) ?? "";
      pen.fillRect(left, row * trackHeight + 2, Math.max(span - 1, 1.5), trackHeight - 4);
      if (span > 30 && span > pen.measureText(bar.stage.node).width + 10) {
        pen.globalAlpha = 1;
        pen.fillStyle = colours.get("--surface") ?? "";
        pen.fillText(bar.stage.node, left + 5, row * trackHeight + 16);
      }
    }
  });
}

function LaneCanvas({ lane, scale, width, onPoint }: { lane: Lane; scale: Scale; width: number; onPoint: (bar?: Bar) => void }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const theme = useTheme();
  const { path } = useRun();
  const navigate = useNavigate();
  useEffect(() => {
    if (canvas.current) paint(canvas.current, lane, scale, width);
  }, [lane, scale, width, theme]);

  const barAt = ({ offsetX, offsetY }: MouseEvent) =>
    lane.tracks[Math.floor(offsetY / trackHeight)]?.findLast(({ start, end }) => scale(start) <= offsetX && offsetX <= scale(end) + 2);
  const open = (bar?: Bar) => bar && navigate(withQuery(`${nodePath(path, bar.stage.node)}/batches`, { stage: bar.stage.position, offset: bar.batch, state: "all" }));
  return (
    <canvas
      ref={canvas} style={{ height: lane.tracks.length * trackHeight }}
      onMouseMove={(event) => onPoint(barAt(event.nativeEvent))} onMouseLeave={() => onPoint()} onClick={(event) => void open(barAt(event.nativeEvent))}
    />
  );
}
