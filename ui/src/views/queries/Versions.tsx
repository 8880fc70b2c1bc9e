import { CircleCheck, CircleX, Hand, type LucideIcon, TriangleAlert, Undo2 } from "lucide-react";
import { Fragment } from "react";
import { Link } from "react-router";
import type { QueryState, QueryStatus } from "../../api/schema";
import { Badge, type Tone } from "../../components/Badge";
import { datasetPath } from "../../paths";

const looks: Record<QueryState, { tone: Tone; icon: LucideIcon; label: string }> = {
  current: { tone: "good", icon: CircleCheck, label: "Current" },
  waiting: { tone: "warn", icon: Hand, label: "New data waits" },
  rolled_back: { tone: "reused", icon: Undo2, label: "Rolled back" },
  stalled: { tone: "warn", icon: TriangleAlert, label: "Stalled" },
  failing: { tone: "bad", icon: CircleX, label: "Failing" },
};

export function QueryBadge({ state }: { state: QueryState }) {
  const { tone, icon: Icon, label } = looks[state];
  return <Badge tone={tone}><Icon />{label}</Badge>;
}

/** DataVersions leads to a version of each dataset. */
export function DataVersions({ data }: { data: QueryStatus["data"] }) {
  return Object.entries(data).map(([dataset, version], index) => (
    <Fragment key={dataset}>{index > 0 && ", "}<Link className="inline" to={datasetPath(dataset, version)}>{dataset} version {version}</Link></Fragment>
  ));
}

/** newerData returns the newest version of each dataset of which another is served. */
export const newerData = ({ data, latest }: QueryStatus) => Object.fromEntries(Object.entries(latest).filter(([dataset, version]) => version !== data[dataset]));
