import { CalendarRange, Pause, Play, StepForward } from "lucide-react";
import { useState } from "react";
import { useNavigate } from "react-router";
import { bodyOf, http } from "../../api/client";
import type { Schedule } from "../../api/schema";
import { Action, ConfirmationForm, DialogButton } from "../../components/Action";
import { refOf, runPath } from "../../paths";
import { BackfillForm } from "./Backfill";

export function ScheduleActions({ schedule: { name, paused } }: { schedule: Schedule }) {
  const navigate = useNavigate();
  const params = { path: { schedule: name } };
  const runNow = async (comment: string) => {
    const run = await bodyOf(http.POST("/api/schedules/{schedule}/run", { params, body: { comment } }));
    await navigate(runPath(refOf(run)));
  };
  return (
    <>
      {paused ? <DialogButton button={{ label: "Resume", icon: StepForward }}><ResumeForm name={name} /></DialogButton> : (
        <Action
          button={{ label: "Pause", icon: Pause }} title={`Pause ${name}?`} verb="Pause" remark="comment"
          perform={(comment) => http.POST("/api/schedules/{schedule}/pause", { params, body: { comment } })}
        >
          <p>No tick fires until it is resumed. A run in progress goes on, and the periods that pass stay owed.</p>
        </Action>
      )}
      <DialogButton button={{ label: "Backfill", icon: CalendarRange }}><BackfillForm name={name} /></DialogButton>
      <Action button={{ label: "Run now", icon: Play, className: "primary" }} title={`Run ${name} now?`} verb="Run now" remark="comment" perform={runNow}>
        <p>This runs the oldest period that is owed, or else the last one again. It heeds no pause and waits for no file.</p>
      </Action>
    </>
  );
}

function ResumeForm({ name }: { name: string }) {
  const [skip, setSkip] = useState(false);
  const perform = (comment: string) => http.POST("/api/schedules/{schedule}/resume", { params: { path: { schedule: name } }, body: { comment, skip } });
  return (
    <ConfirmationForm title={`Resume ${name}?`} verb="Resume" remark="comment" perform={perform}>
      <p>{skip ? "The periods that are owed get no run. A backfill can still run them." : "The periods that are owed are run first."}</p>
      <label className="row"><input type="checkbox" checked={skip} onChange={({ target }) => setSkip(target.checked)} />Give up the periods that are owed</label>
    </ConfirmationForm>
  );
}
