import { Recycle, ShieldAlert, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import type { NodeStatus } from "../../api/schema";
import { Badge, type Tone } from "../../components/Badge";
import { briefCount, plural } from "../../text/format";

interface Flag {
  tone: Tone;
  icon: typeof Recycle;
  text: string;
  brief: string;
}

function flagsOf({ reused, batches, counts: { rejected }, checks = [] }: NodeStatus): Flag[] {
  const unpassed = checks.filter(({ passed }) => !passed).length;
  const flags: Flag[] = [];
  if (unpassed) flags.push({ tone: "warn", icon: ShieldAlert, text: `${plural(unpassed, "check")} not passed`, brief: String(unpassed) });
  if (rejected) flags.push({ tone: "warn", icon: Trash2, text: `${briefCount(rejected)} rejected`, brief: briefCount(rejected) });
  if (reused) {
    const share = reused < batches ? `${reused}/${batches}` : "";
    flags.push({ tone: "reused", icon: Recycle, text: share ? `Reused ${share}` : "Reused", brief: share });
  }
  return flags;
}

/** NodeFlags marks what is unusual about a node. With brief, several flags shrink to fit a box of the graph. */
export function NodeFlags({ node, brief, fallback }: { node: NodeStatus; brief?: boolean; fallback?: ReactNode }) {
  const flags = flagsOf(node);
  if (flags.length === 0) return fallback;
  return flags.map(({ tone, icon: Icon, text, brief: short }) => (
    <Badge key={text} tone={tone}>
      <Icon />
      {brief && (flags.length > 1 || text.length > 12) ? <span role="img" aria-label={text} title={text}>{short}</span> : text}
    </Badge>
  ));
}
