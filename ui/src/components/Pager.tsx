import { ChevronLeft, ChevronRight } from "lucide-react";
import { count } from "../text/format";
import { Button } from "./Button";

interface Props {
  offset: number;
  size: number;
  total: number;
  onChange: (offset: number) => void;
}

/** Pager is a card's footer. A list of one page has none. */
export function Pager({ offset, size, total, onChange }: Props) {
  if (offset === 0 && total <= size) return null;
  return (
    <footer>
      <span className="grow">{count(Math.min(offset + 1, total))}–{count(Math.min(offset + size, total))} of {count(total)}</span>
      <Button className="small" icon={ChevronLeft} aria-label="Previous page" disabled={offset === 0} onClick={() => onChange(Math.max(offset - size, 0))} />
      <Button className="small" icon={ChevronRight} aria-label="Next page" disabled={offset + size >= total} onClick={() => onChange(offset + size)} />
    </footer>
  );
}

/** OlderPager is Pager for a list that is read newest first. before marks this page, and next the one after; "" asks for the first. */
export function OlderPager<Mark extends string | number>({ before, next, onChange }: { before?: Mark; next?: Mark; onChange: (before: Mark | "") => void }) {
  if (before === undefined && next === undefined) return null;
  return (
    <footer>
      <span className="grow" />
      <Button className="small" disabled={before === undefined} onClick={() => onChange("")}>Newest</Button>
      <Button className="small" disabled={next === undefined} onClick={() => onChange(next ?? "")}>Older</Button>
    </footer>
  );
}
