import { Ban, Check, RotateCw } from "lucide-react";
import { useNavigate } from "react-router";
import { bodyOf, http } from "../../api/client";
import type { Gate, Unit } from "../../api/schema";
import { useSession } from "../../api/session";
import { Action, type Opener } from "../../components/Action";
import { Callout } from "../../components/Callout";
import { refOf, runPath } from "../../paths";
import { baseName, batches, plural } from "../../text/format";
import { Rerun } from "../rerun/Rerun";

/** Without a unit, a decision is about the whole gate. */
interface Props {
  gate: Gate;
  unit?: Unit;
  button: Opener;
}

const paramsOf = ({ run, name }: Gate) => ({ path: { ...refOf(run), gate: name } });
const notOpen = ({ state, reason = "" }: Gate) => (state === "open" ? undefined : `This gate is not open: ${reason}.`);

export function GateActions({ gate }: { gate: Gate }) {
  return (
    <>
      <Rerun button={{ label: "Re-run", icon: RotateCw }} />
      <Reject gate={gate} button={{ label: "Reject", icon: Ban, className: "danger" }} />
      <Approve gate={gate} button={{ label: "Approve all", icon: Check, className: "primary" }} />
    </>
  );
}

export function Approve({ gate, unit, button }: Props) {
  const navigate = useNavigate();
  const { name } = useSession();
  const barred = gate.not_by?.some((user) => user.toLowerCase() === name.toLowerCase());
  const refusal = notOpen(gate) ?? (barred ? "You started this run, so someone else must approve it." : undefined);
  const unpassed = gate.nodes.flatMap(({ checks = [] }) => checks).filter(({ passed }) => !passed);
  const left = unit ? gate.remaining - 1 : 0;

  const approve = async (comment: string) => {
    const body = { digest: gate.digest, comment, ...(unit ? { units: [unit.hash] } : { all: true }) };
    const { follow_up: followUp } = await bodyOf(http.POST("/api/keyspaces/{keyspace}/runs/{run}/gates/{gate}/approve", { params: paramsOf(gate), body }));
    if (followUp) await navigate(runPath(refOf(followUp)));
  };
  return (
    <Action button={{ ...button, refusal }} title={`Approve ${unit ? baseName(unit.label) : gate.name}?`} verb="Approve" remark="comment" perform={approve}>
      <p>
        {left > 0 ? `The gate stays shut until the other ${batches(left)} ${left === 1 ? "is" : "are"} approved.`
          : "This opens the gate. What follows it runs on exactly the rows on this page, and publishes its files."}
      </p>
      {left === 0 && unpassed.length > 0 && (
        <Callout tone="warn" title={`${plural(unpassed.length, "check")} did not pass`}>{unpassed.map((check) => check.name).join("; ")}</Callout>
      )}
    </Action>
  );
}

export function Reject({ gate, unit, button }: Props) {
  const reject = (reason: string) =>
    http.POST("/api/keyspaces/{keyspace}/runs/{run}/gates/{gate}/reject", { params: paramsOf(gate), body: { digest: gate.digest, units: unit && [unit.hash], reason } });
  return (
    <Action button={{ ...button, refusal: notOpen(gate) }} title={`Reject ${unit ? baseName(unit.label) : gate.name}?`} verb="Reject" remark="reason" perform={reject}>
      <p>This shuts the whole gate for this run, and nothing is published. A re-run keeps the approvals of the batches that stay the same.</p>
    </Action>
  );
}
