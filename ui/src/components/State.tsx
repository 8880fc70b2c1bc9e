import {
  Archive, BadgeCheck, Ban, CircleCheck, CircleDashed, CircleMinus, CirclePause, CircleX, Hand, History, LoaderCircle, type LucideIcon,
} from "lucide-react";
import type { NodeState, RunState } from "../api/schema";
import { Badge, type Tone } from "./Badge";

export type AnyState = RunState | NodeState;

/** looks gives each state a shape as well as a colour. */
export const looks: Record<AnyState, { tone: Tone; icon: LucideIcon; label: string }> = {
  pending: { tone: "plain", icon: CircleDashed, label: "Pending" },
  running: { tone: "busy", icon: LoaderCircle, label: "Running" },
  succeeded: { tone: "good", icon: CircleCheck, label: "Succeeded" },
  failed: { tone: "bad", icon: CircleX, label: "Failed" },
  skipped: { tone: "plain", icon: CircleMinus, label: "Skipped" },
  stopped: { tone: "plain", icon: CirclePause, label: "Stopped" },
  held: { tone: "plain", icon: Hand, label: "Held" },
  approved: { tone: "good", icon: BadgeCheck, label: "Approved" },
  rejected: { tone: "bad", icon: Ban, label: "Rejected" },
  superseded: { tone: "plain", icon: History, label: "Superseded" },
  collected: { tone: "plain", icon: Archive, label: "Collected" },
  "waiting for approval": { tone: "warn", icon: Hand, label: "Waiting for approval" },
};

function Shape({ state }: { state: AnyState }) {
  const Icon = looks[state].icon;
  return <Icon className={state === "running" ? "spinning" : undefined} />;
}

export function StateIcon({ state }: { state: AnyState }) {
  const { tone, label } = looks[state];
  return <span className="state-icon" data-tone={tone} role="img" aria-label={label}><Shape state={state} /></span>;
}

export function StateBadge({ state }: { state: AnyState }) {
  return <Badge tone={looks[state].tone}><Shape state={state} />{looks[state].label}</Badge>;
}
