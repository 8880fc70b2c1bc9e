import { CircleAlert, TriangleAlert } from "lucide-react";
import { Rooted } from "../../components/Rooted";
import { capitalized } from "../../text/format";
import type { Mistake } from "../useOutline";

export function MistakeText({ mistake: { warning, message, hint } }: { mistake: Mistake }) {
  return (
    <span className="mistake" data-tone={warning ? "warn" : "bad"}>
      {warning ? <TriangleAlert aria-label="Warning" /> : <CircleAlert aria-label="Mistake" />}
      <span><span className="toned"><Rooted text={capitalized(message)} />{hint && "."}</span>{hint && <span className="quiet"> {capitalized(hint)}</span>}</span>
    </span>
  );
}

export function Mistakes({ id, mistakes }: { id?: string; mistakes: Mistake[] }) {
  return mistakes.length > 0 && <ul id={id} className="small">{mistakes.map((mistake) => <li key={mistake.text}><MistakeText mistake={mistake} /></li>)}</ul>;
}
