import { Link } from "react-router";
import type { Summary } from "../../api/schema";
import { runPath } from "../../paths";

export function RunLink({ keyspace, run }: { keyspace: string; run: number }) {
  return <Link className="inline" to={runPath({ keyspace, run })}>run {run}</Link>;
}

/** Lineage says which run another came from. */
export function Lineage({ run }: { run: Summary }) {
  const { keyspace, rerun_of: parent, follows, origin } = run;
  return (
    <>
      {parent && <span>re-run of <RunLink keyspace={keyspace} run={parent} /></span>}
      {follows && <span>follows <RunLink keyspace={keyspace} run={follows} /></span>}
      {origin && <span>imported from {origin.keyspace} run {origin.number}</span>}
    </>
  );
}
