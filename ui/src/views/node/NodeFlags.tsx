import { ListX, type LucideIcon, Recycle, ShieldAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { NodeStatus } from "../../api/schema";
import { Badge, type Tone } from "../../components/Badge";
import { briefCount, plural } from "../../text/format";

/** mostCharacters fit beside the row count in a box of the graph. */
const mostCharacters = 12;

interface Flag {
  tone: Tone;
  icon: LucideIcon;
  text: string;
  brief: string;
}

function flagsOf({ reused, batches, counts: { rejected }, checks = [] }: NodeStatus): Flag[] {
  const unpassed = checks.filter(({ passed }) => !passed).length;
  const flags: Flag[] = [];
  if (unpassed) flags.push({ tone: "warn", icon: ShieldAlert, text: `${plural(unpassed, "check")} not passed`, brief: plural(unpassed, "check") });
  if (rejected) flags.push({ tone: "warn", icon: ListX, text: `${briefCount(rejected)} rejected`, brief: briefCount(rejected) });
  if (reused) {
    const share = reused < batches ? `${reused}/${batches}` : "";
    flags.push({ tone: "reused", icon: Recycle, text: share ? `Reused ${share}` : "Reused", brief: share });
  }
  return flags;
}

/** NodeFlags marks what is unusual about a node. */
export function NodeFlags({ node }: { node: NodeStatus }) {
  return flagsOf(node).map(({ tone, icon: Icon, text }) => <Badge key={text} tone={tone}><Icon />{text}</Badge>);
}

/** BriefFlags fits a box of the graph: several flags are only their icons. Without any, it shows its children. */
export function BriefFlags({ node, children }: { node: NodeStatus; children: ReactNode }) {
  const flags = flagsOf(node);
  if (flags.length === 0) return children;
  return flags.map(({ tone, icon: Icon, text, brief }) => (
    <span key={text} className="row" role="img" aria-label={text} title={text}>
      <Badge tone={tone}><Icon />{flags.length === 1 && (text.length > mostCharacters ? brief : text)}</Badge>
    </span>
  ));
}
