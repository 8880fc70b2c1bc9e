import { CircleCheck, CircleX, ShieldCheck, TriangleAlert } from "lucide-react";
import { Link } from "react-router";
import type { CheckResult, NodeStatus } from "../../api/schema";
import { Empty } from "../../components/Empty";
import { type RunRef, tablePath } from "../../paths";
import { plural } from "../../text/format";

const consequences = { warn: "Warning", fail: "Failed", approve: "Needs approval" };

/** Checks lists the checks of some nodes, those that did not pass first. pathOf gives the run that has a node. */
export function Checks({ pathOf, nodes }: { pathOf: (node: string) => RunRef; nodes: NodeStatus[] }) {
  const checks = nodes.flatMap(({ name, table = name, checks = [] }) => checks.map((check) => ({ node: name, table, check })));
  if (checks.length === 0) return <Empty icon={ShieldCheck} title="There are no checks" />;
  return (
    <ul className="list">
      {checks.sort((a, b) => Number(a.check.passed) - Number(b.check.passed)).map(({ node, table, check }, index) => (
        <li key={index} className="check">
          <Mark check={check} />
          <div>
            <strong>{check.name}</strong> {nodes.length > 1 && <span className="quiet">in {node}</span>}
            <div className="quiet">{check.message}</div>
            {check.side && !check.passed && <Link to={tablePath(pathOf(node), node, `${table}.${check.side}`)}>See {plural(check.failing_rows ?? 0, "failing row")}</Link>}
          </div>
        </li>
      ))}
    </ul>
  );
}

function Mark({ check: { passed, action } }: { check: CheckResult }) {
  const [tone, Icon] = passed ? ["good", CircleCheck] : action === "fail" ? ["bad", CircleX] : ["warn", TriangleAlert];
  const label = passed ? "Passed" : consequences[action];
  return <span className="state-icon" data-tone={tone} role="img" aria-label={label} title={label}><Icon /></span>;
}
