import type { Timeline, TimelineStage } from "../../api/schema";

/** A bar is one attempt. Its times are milliseconds from the start of the run. */
export interface Bar {
  stage: TimelineStage;
  batch: number;
  start: number;
  end: number;
  /** outcome is empty if the attempt has recorded no end. */
  outcome: string;
  rows: number;
  /** shade tells neighbouring nodes apart. */
  shade: number;
}

/** A lane is one daemon. Its attempts are spread over as many tracks as ran at once. */
export interface Lane {
  name: string;
  tracks: Bar[][];
}

/** lanesOf draws unfinished attempts up to until. */
export function lanesOf(timeline: Timeline, until: number): Lane[] {
  const shades = new Map([...new Set(timeline.stages.map(({ node }) => node))].map((node, index) => [node, index]));
  return timeline.daemons.map((daemon) => {
    const tracks: Bar[][] = [];
    daemon.start.forEach((start, index) => {
      const stage = timeline.stages[daemon.stage[index] ?? -1];
      if (!stage) return;
      const length = daemon.length[index] ?? 0;
      const bar = {
        stage, start, end: length < 0 ? Math.max(until, start) : start + length, batch: daemon.batch[index] ?? 0, rows: daemon.rows[index] ?? 0,
        outcome: timeline.outcomes[daemon.outcome[index] ?? 0] ?? "", shade: shades.get(stage.node) ?? 0,
      };
      const free = tracks.find((track) => (track.at(-1)?.end ?? 0) <= start);
      if (free) free.push(bar);
      else tracks.push([bar]);
    });
    return { name: daemon.name, tracks };
  });
}
