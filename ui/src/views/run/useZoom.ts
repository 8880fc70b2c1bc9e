import { select } from "d3-selection";
import { type D3ZoomEvent, zoom, zoomIdentity } from "d3-zoom";
import { type KeyboardEvent, type RefObject, useEffect, useMemo, useState } from "react";

/** useZoom lets the wheel, a drag and the keyboard zoom and pan an element from side to side. */
export function useZoom(element: RefObject<HTMLDivElement | null>) {
  const [width, setWidth] = useState(0);
  const [transform, setTransform] = useState(zoomIdentity);
  const behavior = useMemo(
    () => zoom<HTMLDivElement, unknown>().scaleExtent([1, 10_000]).on("zoom", (event: D3ZoomEvent<HTMLDivElement, unknown>) => setTransform(event.transform)),
    [],
  );

  useEffect(() => {
    const target = element.current;
    if (!target) return;
    const observer = new ResizeObserver(() => {
      behavior.translateExtent([[0, -Infinity], [target.clientWidth, Infinity]]);
      setWidth(target.clientWidth);
    });
    observer.observe(target);
    select(target).call(behavior);
    return () => observer.disconnect();
  }, [element, behavior]);

  const onKeyDown = (event: KeyboardEvent<HTMLDivElement>) => {
    const target = select(event.currentTarget);
    const factor = { "+": 2, "=": 2, "-": 0.5 }[event.key];
    const shift = { ArrowLeft: 1, ArrowRight: -1 }[event.key];
    if (factor) behavior.scaleBy(target, factor);
    if (shift) behavior.translateBy(target, (shift * width) / 8 / transform.k, 0);
  };
  return { width, transform, onKeyDown };
}
