import { Link } from "react-router";
import type { GateDecision } from "../../api/schema";
import { Callout } from "../../components/Callout";
import { Rooted } from "../../components/Rooted";
import { Ago } from "../../components/Time";
import { nodePath, reviewPath, runPath } from "../../paths";
import { capitalized, plural } from "../../text/format";
import { PublishedFiles } from "../node/PublishedFiles";
import { useRun } from "./useRun";

const mostFailures = 3;

/** RunNews is what a run asks of the reader, or has come to. */
export function RunNews() {
  const { run, path } = useRun();
  const failed = run.nodes.filter(({ state }) => state === "failed");
  const files = run.nodes.flatMap((node) => node.files ?? []);
  return (
    <>
      <Superseded />
      {failed.slice(0, mostFailures).map(({ name, failure }) => (
        <Callout key={name} tone="bad" title={`${name} failed`} actions={<Link className="button" to={`${nodePath(path, name)}/batches`}>See its batches</Link>}>
          <pre><Rooted text={failure} /></pre>
        </Callout>
      ))}
      {failed.length > mostFailures && <p><Link to={`${runPath(path)}/nodes`}>{plural(failed.length - mostFailures, "more node")} failed.</Link></p>}
      {run.gates?.map((gate) => (
        <Callout key={gate} tone="warn" title={`${gate} is waiting for approval`} actions={<Link className="button primary" to={reviewPath(path, gate)}>Review</Link>}>
          Nothing behind this gate runs until it is approved.
        </Callout>
      ))}
      {run.decisions?.map((decision) => <Decision key={decision.gate} decision={decision} />)}
      {run.stopped && <Callout title={<>Stopped by {run.stopped_by?.user} <Ago time={run.stopped} /></>}>{run.stopped_by?.comment}</Callout>}
      {run.state === "collected" && <Callout title="This run's data was collected">Only its history is left.</Callout>}
      {run.notices?.filter(({ failure }) => failure).map(({ to, failure }) => <Callout key={to} tone="warn" title={`The notice to ${to} has not arrived`}>{failure}</Callout>)}
      {files.length > 0 && <PublishedFiles files={files} />}
    </>
  );
}

export function Superseded() {
  const { run: { superseded_by: heir }, path } = useRun();
  if (!heir) return null;
  return (
    <Callout title={`Run ${heir} has taken this run's place`} actions={<Link className="button" to={runPath({ ...path, run: heir })}>Open run {heir}</Link>}>
      This one can still be read, but not approved.
    </Callout>
  );
}

export function Decision({ decision: { gate, state, user, at, comment, follow_up: next } }: { decision: GateDecision }) {
  const { path } = useRun();
  return (
    <Callout
      tone={state === "approved" ? "good" : "bad"} title={<>{capitalized(state)} at {gate} by {user}, <Ago time={at} /></>}
      actions={next && <Link className="button" to={runPath({ ...path, run: next })}>Open run {next}</Link>}
    >
      {comment}
    </Callout>
  );
}
