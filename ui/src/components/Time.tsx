import { useEffect, useState } from "react";
import { ago, dateTime, duration } from "../text/format";

function useNow(interval: number): number {
  const [now, setNow] = useState(() => Date.now());
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), interval);
    return () => clearInterval(timer);
  }, [interval]);
  return now;
}

export function Ago({ time }: { time: string }) {
  return <time className="nowrap" dateTime={time} title={dateTime(time)}>{ago(time, useNow(20_000))}</time>;
}

export function Moment({ time }: { time: string }) {
  return <time className="nowrap number" dateTime={time} title={time}>{dateTime(time)}</time>;
}

function Stopwatch({ from }: { from: string }) {
  return duration(useNow(500) - Date.parse(from));
}

/** Elapsed is the time between two moments. Without an end, it counts on while running is set. */
export function Elapsed({ from, to, running }: { from?: string; to?: string; running?: boolean }) {
  if (from && to) return duration(Date.parse(to) - Date.parse(from));
  return from && running ? <Stopwatch from={from} /> : "–";
}
