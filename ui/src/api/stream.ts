import { useEffect, useEffectEvent, useState } from "react";
import { refresh } from "./client";

const reopenDelay = 3000;

/**
 * useStream passes on each value of a stream of server-sent events, and returns whether the stream is broken.
 * A hidden tab lets go of it, because a browser has only six connections to a host.
 */
// eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- The caller says what the route sends.
export function useStream<Value>(url: string | undefined, onValue: (value: Value) => void): boolean {
  const [broken, setBroken] = useState(false);
  const deliver = useEffectEvent(onValue);

  useEffect(() => {
    if (url === undefined) return;
    let source: EventSource | undefined;
    let timer: number | undefined;
    const close = () => {
      source?.close();
      window.clearTimeout(timer);
    };
    const open = () => {
      close();
      if (document.hidden) return;
      source = new EventSource(url);
      source.onmessage = (event: MessageEvent<string>) => {
        setBroken(false);
        deliver(JSON.parse(event.data) as Value);
      };
      source.onerror = () => {
        close();
        setBroken(true);
        void refresh(); // A stream cannot say why it failed; an ordinary request can.
        timer = window.setTimeout(open, reopenDelay);
      };
    };
    open();
    document.addEventListener("visibilitychange", open);
    return () => {
      close();
      document.removeEventListener("visibilitychange", open);
    };
  }, [url]);

  return broken;
}
