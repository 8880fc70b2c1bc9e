import "./rerun.css";
import type { NodeForecast, Prospect, RerunPlan } from "../../api/schema";
import { Badge, type Tone } from "../../components/Badge";
import { Callout } from "../../components/Callout";
import { baseName, batches, capitalized, plural } from "../../text/format";

const mostNamed = 4;

const prospects: Record<Prospect, { tone: Tone; label: string }> = {
  runs: { tone: "busy", label: "Runs" },
  depends: { tone: "plain", label: "May run" },
  fails: { tone: "bad", label: "Fails" },
  reused: { tone: "reused", label: "Reused" },
  "left out": { tone: "plain", label: "Left out" },
};

function explain({ prospect, reason = "", adopted, batches: redone = [] }: NodeForecast): string {
  if (prospect === "depends") return `as far as the rows of ${reason} differ`;
  if (prospect !== "runs") return reason;
  const names = redone.slice(0, mostNamed).flatMap(({ label }) => (label ? baseName(label) : [])).join(", ") + (redone.length > mostNamed ? ", …" : "");
  return `${batches(redone.length)}${names && ` (${names})`}${adopted ? `, and keeps ${adopted}` : ""}`;
}

/** Forecast shows what a re-run would do. */
export function Forecast({ plan: { nodes, changes = [], warnings } }: { plan: RerunPlan }) {
  const affected = nodes.filter(({ prospect }) => prospect !== "reused");
  const reused = nodes.length - affected.length;
  return (
    <section className="stack tight" aria-label="What will run">
      <h3>What will run</h3>
      {warnings.map(({ text }) => <Callout key={text} tone="warn"><pre>{text}</pre></Callout>)}
      <ul className="forecast" tabIndex={0}>
        {changes.map(({ node, url, kind, ignored }) => (
          <li key={node + url}>
            <Badge tone="warn">{capitalized(kind)}</Badge>
            <span title={url}><strong>{baseName(url)}</strong> {ignored && <span className="quiet">is ignored: its earlier rows are kept</span>}</span>
          </li>
        ))}
        {affected.map((node) => (
          <li key={node.name}>
            <Badge tone={prospects[node.prospect].tone}>{prospects[node.prospect].label}</Badge>
            <span><strong>{node.name}</strong> <span className="quiet">{explain(node)}</span></span>
          </li>
        ))}
        {reused > 0 && <li><Badge tone="reused">Reused</Badge><span>{affected.length ? plural(reused, "other node") : "Every node: nothing has changed"}</span></li>}
      </ul>
    </section>
  );
}
