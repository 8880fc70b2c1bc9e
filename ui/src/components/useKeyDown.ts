import { useEffect, useEffectEvent } from "react";

/** useKeyDown hears every key that is pressed in the window. */
export function useKeyDown(onKeyDown: (event: KeyboardEvent) => void) {
  const deliver = useEffectEvent(onKeyDown);
  useEffect(() => {
    const listener = (event: KeyboardEvent) => deliver(event);
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);
}
