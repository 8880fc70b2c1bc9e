import { ChevronDown, ChevronRight, RotateCw } from "lucide-react";
import { useState } from "react";
import type { Attempt, Batch, Stage } from "../../api/schema";
import { Badge, type Tone } from "../../components/Badge";
import { StateIcon } from "../../components/State";
import { Elapsed, Moment } from "../../components/Time";
import { baseName, capitalized, count, plural } from "../../text/format";
import { Rerun } from "../rerun/Rerun";

export function BatchRow({ node, batch, stages }: { node: string; batch: Batch; stages: Stage[] }) {
  const { index, label = "", state, attempts = [], sealed, reused } = batch;
  const [open = state === "failed", setOpen] = useState<boolean>();
  const standing = attempts.find(({ id }) => id === sealed) ?? attempts.at(-1);
  const isMain = batch.stage === stages.findIndex(({ auxiliary }) => !auxiliary);
  return (
    <>
      <tr>
        <th scope="row" className="snug">
          <button type="button" className="row opener" aria-expanded={open} onClick={() => setOpen(!open)}>
            {open ? <ChevronDown /> : <ChevronRight />}
            <StateIcon state={state} />
            {stages[batch.stage]?.name} {index}
          </button>
        </th>
        <td>
          <div className="row">
            <span className="wrap" title={label}>{baseName(label)}</span>
            {reused && <Badge tone="reused">Reused</Badge>}
            {attempts.length > 1 && <Badge tone="warn">{plural(attempts.length, "attempt")}</Badge>}
          </div>
        </td>
        <td className="quiet">{standing?.daemon}</td>
        <td className="number">{standing?.counts && count(standing.counts.read)}</td>
        <td className="number">{standing?.counts && count(standing.counts.written)}</td>
        <td className="number quiet"><Elapsed from={standing?.started} to={standing?.ended} running={state === "running"} /></td>
        <td className="snug">
          {isMain && <Rerun button={{ label: "Re-run", "aria-label": `Re-run batch ${index}`, icon: RotateCw, className: "small bare" }} node={node} batch={index} />}
        </td>
      </tr>
      {open && (
        <tr className="attempts">
          <td colSpan={7}>
            <ol className="stack">
              {attempts.map((attempt, position) => <AttemptItem key={attempt.id} attempt={attempt} number={position + 1} />)}
              {attempts.length === 0 && <li className="quiet">No daemon has tried this batch.</li>}
            </ol>
          </td>
        </tr>
      )}
    </>
  );
}

function toneOf({ outcome }: Attempt): Tone {
  if (!outcome) return "busy";
  return outcome === "succeeded" ? "good" : ["failed", "gave up", "crashed"].includes(outcome) ? "bad" : "warn";
}

function AttemptItem({ attempt, number }: { attempt: Attempt; number: number }) {
  const { outcome, daemon, started, ended, failure, log } = attempt;
  return (
    <li className="stack tight">
      <div className="row wraps">
        <strong>Attempt {number}</strong>
        <Badge tone={toneOf(attempt)}>{capitalized(outcome ?? "unfinished")}</Badge>
        <div className="facts"><span>{daemon}</span><Moment time={started} />{ended && <span><Elapsed from={started} to={ended} /></span>}</div>
      </div>
      {failure && <pre className="toned" data-tone="bad">{failure}</pre>}
      {log ? <pre className="log">{log}</pre> : !failure && <span className="quiet">It logged nothing.</span>}
    </li>
  );
}
