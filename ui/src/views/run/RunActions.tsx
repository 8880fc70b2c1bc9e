import { Pause, Play, RotateCw } from "lucide-react";
import { http } from "../../api/client";
import { Action } from "../../components/Action";
import { Rerun } from "../rerun/Rerun";
import { useRun } from "./useRun";

export function RunActions() {
  const { run, path } = useRun();
  const control = (verb: "stop" | "resume") => (comment: string) =>
    http.POST(`/api/keyspaces/{keyspace}/runs/{run}/${verb}`, { params: { path }, body: { comment } });
  if (run.state === "running") {
    return (
      <Action button={{ label: "Stop", icon: Pause }} title={`Stop run ${run.number}?`} verb="Stop the run" remark="comment" perform={control("stop")}>
        <p>Running batches finish, and no more start. Resuming carries on from the finished ones.</p>
      </Action>
    );
  }
  return (
    <>
      <Rerun button={{ label: "Re-run", icon: RotateCw, className: run.state === "failed" ? "primary" : "" }} />
      {run.state === "stopped" && (
        <Action
          button={{ label: "Resume", icon: Play, className: "primary" }} title={`Resume run ${run.number}?`} verb="Resume the run" remark="comment"
          perform={control("resume")}
        />
      )}
    </>
  );
}
