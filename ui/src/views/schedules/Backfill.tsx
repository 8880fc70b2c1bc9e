import "./schedules.css";
import { useState } from "react";
import { Link } from "react-router";
import { api, frozen, http } from "../../api/client";
import type { Backfill, Period } from "../../api/schema";
import { Action, ConfirmationForm } from "../../components/Action";
import { Card } from "../../components/Card";
import { Field } from "../../components/Field";
import { Failure, Skeleton } from "../../components/Loaded";
import { Meter } from "../../components/Meter";
import { useSettled } from "../../components/useSettled";
import { refOf, runPath } from "../../paths";
import { count, plural } from "../../text/format";
import { PeriodLabel } from "./Ticks";

const mostParallel = 16;
const mostListed = 200;

/** BackfillForm starts only what its plan has shown. */
export function BackfillForm({ name }: { name: string }) {
  const [range, setRange] = useState({ from: "", to: "", again: false });
  const [parallel, setParallel] = useState("1");
  const [body, settled] = useSettled({ ...range, from: range.from.trim(), to: range.to.trim() || undefined });
  const params = { path: { schedule: name } };
  const plan = api.useQuery("post", "/api/schedules/{schedule}/backfill/plan", { params, body }, { ...frozen, enabled: body.from !== "" });
  const perform = () => http.POST("/api/schedules/{schedule}/backfill", { params, body: { ...body, parallel: Number(parallel) } });
  return (
    <ConfirmationForm title={`Backfill ${name}`} verb="Start the backfill" disabled={!settled || !plan.data?.length} perform={perform}>
      <div className="backfill-range">
        <Field label="From" help="A year, month, date or label.">
          {(control) => <input {...control} required value={range.from} onChange={({ target }) => setRange({ ...range, from: target.value })} />}
        </Field>
        <Field label="To" help="By default the last to have ticked.">
          {(control) => <input {...control} value={range.to} onChange={({ target }) => setRange({ ...range, to: target.value })} />}
        </Field>
        <Field label="Runs at once">
          {(control) => <input {...control} required type="number" min={1} max={mostParallel} value={parallel} onChange={({ target }) => setParallel(target.value)} />}
        </Field>
      </div>
      <label className="row">
        <input type="checkbox" checked={range.again} onChange={({ target }) => setRange({ ...range, again: target.checked })} />
        Run periods again that the last backfill has done
      </label>
      {plan.error && <Failure error={plan.error} title="There is no plan for that" />}
      {plan.data ? <Plan periods={plan.data} /> : plan.isFetching && <Skeleton />}
    </ConfirmationForm>
  );
}

function Plan({ periods }: { periods: Period[] }) {
  return (
    <section className="stack tight" aria-label="What will run">
      <h3 role="status">{periods.length ? `${plural(periods.length, "period")} will run, oldest first` : "No period is left to run"}</h3>
      {periods.length > 0 && (
        <ul className="periods mono" tabIndex={0}>
          {periods.slice(0, mostListed).map(({ label }) => <li key={label}>{label}</li>)}
          {periods.length > mostListed && <li>and so on, to {periods.at(-1)?.label}</li>}
        </ul>
      )}
    </section>
  );
}

export function BackfillProgress({ name, backfill: { range, periods, succeeded, failed = [], settled, user } }: { name: string; backfill: Backfill }) {
  const cancel = (
    <Action
      button={{ label: "Cancel", "aria-label": "Cancel the backfill", className: "small" }} title="Cancel the backfill?" verb="Start no more"
      perform={() => http.DELETE("/api/schedules/{schedule}/backfill", { params: { path: { schedule: name } } })}
    >
      <p>No more of its periods start. Runs in progress go on.</p>
    </Action>
  );
  return (
    <Card title={settled ? "Last backfill" : "Backfill"} actions={!settled && cancel}>
      <div className="stack tight padded">
        <p className="wrap"><PeriodLabel period={range} /> <span className="quiet">by {user}</span></p>
        <Meter done={succeeded} total={periods} tone={failed.length ? "warn" : settled ? "good" : "busy"} />
        <p role="status">{count(succeeded)} of {plural(periods, "period")} succeeded</p>
        {failed.map(({ number, period, run }) => (
          <p key={number}><code>{period.label}</code> failed{run && <> in <Link to={runPath(refOf(run))}>run {run.number}</Link></>}</p>
        ))}
        {settled && succeeded < periods && <p className="quiet">Backfill the same range to run the rest.</p>}
      </div>
    </Card>
  );
}
