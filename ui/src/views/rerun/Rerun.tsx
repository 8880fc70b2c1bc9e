import { useState } from "react";
import { useNavigate } from "react-router";
import { api, bodyOf, frozen, http } from "../../api/client";
import type { RerunRequest } from "../../api/schema";
import { ConfirmationForm, DialogButton, type Opener } from "../../components/Action";
import { Failure, Skeleton } from "../../components/Loaded";
import { useSettled } from "../../components/useSettled";
import { refOf, runPath } from "../../paths";
import { useRun } from "../run/useRun";
import { ParameterField, type Values } from "../start/ParameterField";
import { Forecast } from "./Forecast";

/** Target is what to do again, besides all that failed. */
type Target = Pick<RerunRequest, "node" | "batch">;

/** Rerun is a button that previews a corrected run, and then starts it. */
export function Rerun({ button, ...target }: Target & { button: Opener }) {
  const { run } = useRun();
  const refusal = run.superseded ? "A re-run has already taken this run's place."
    : { running: "A run can be re-run once it has ended.", collected: "This run's data was collected." }[run.state as string];
  return <DialogButton button={{ ...button, refusal }}><RerunForm target={target} /></DialogButton>;
}

function titleOf({ node, batch }: Target, run: number): string {
  if (node === undefined) return `Correct and repeat run ${run}`;
  return batch === undefined ? `Re-run all of ${node}` : `Re-run batch ${batch} of ${node}`;
}

function RerunForm({ target }: { target: Target }) {
  const { run, path } = useRun();
  const navigate = useNavigate();
  // A follow-up works on approved tables, and may take in no file.
  const [changed, setChanged] = useState(!run.follows);
  const [rereads, setRereads] = useState(false);
  const [parameters, setParameters] = useState<Values>({});
  const stored = api.useQuery("get", "/api/keyspaces/{keyspace}/runs/{run}/script", { params: { path } }).data;
  const [body, settled] = useSettled({ ...target, changed, parameters, script: rereads ? stored?.url : undefined });
  const plan = api.useQuery("post", "/api/keyspaces/{keyspace}/runs/{run}/rerun/plan", { params: { path }, body }, frozen);

  const start = async (comment: string) => {
    const started = await bodyOf(http.POST("/api/keyspaces/{keyspace}/runs/{run}/rerun", { params: { path }, body: { ...body, comment } }));
    await navigate(runPath(refOf(started.run)));
  };
  const given = Object.entries(stored?.parameters ?? {});
  return (
    <ConfirmationForm title={titleOf(target, path.run)} verb="Start the re-run" remark="comment" disabled={!settled || !plan.data} perform={start}>
      <div className="stack tight">
        {!run.follows && (
          <label className="row">
            <input type="checkbox" checked={changed} onChange={(event) => setChanged(event.target.checked)} />Take in source files that have changed
          </label>
        )}
        <label className="row">
          <input type="checkbox" checked={rereads} onChange={(event) => setRereads(event.target.checked)} />Use the script as it is now
        </label>
      </div>
      {given.length > 0 && (
        <fieldset>
          <legend>Parameters</legend>
          {given.map(([name, value]) => (
            <ParameterField key={name} parameter={{ name, type: Array.isArray(value) ? "list" : "string", default: value }} values={parameters} onChange={setParameters} />
          ))}
        </fieldset>
      )}
      {plan.data ? <Forecast plan={plan.data} /> : plan.error ? <Failure error={plan.error} title="This re-run cannot start" /> : <Skeleton />}
    </ConfirmationForm>
  );
}
