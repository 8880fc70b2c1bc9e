import { useEffect, useState } from "react";

const typingPause = 250;

/** useSettled returns a JSON value as it was when the typing last paused, and whether that is how it is now. */
export function useSettled<Value>(value: Value): [Value, boolean] {
  const text = JSON.stringify(value);
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), typingPause);
    return () => clearTimeout(timer);
  }, [text]);
  return [JSON.parse(settled) as Value, settled === text];
}
