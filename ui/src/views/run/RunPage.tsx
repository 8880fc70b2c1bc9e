import { NavLink, Outlet } from "react-router";
import { Badge } from "../../components/Badge";
import { Offline } from "../../components/Offline";
import { Page } from "../../components/Page";
import { StateBadge } from "../../components/State";
import { Ago, Elapsed } from "../../components/Time";
import { runPath } from "../../paths";
import { baseName } from "../../text/format";
import { Lineage } from "./Lineage";
import { RunActions } from "./RunActions";
import { RunNews } from "./RunNews";
import { keyspaceCrumb, useRun } from "./useRun";

export function RunPage() {
  const { run, path, offline } = useRun();
  const base = runPath(path);
  const facts = (
    <>
      {run.description && <span className="text">{run.description}</span>}
      <span title={run.script}>{baseName(run.script)}</span>
      <span>started <Ago time={run.started} />{run.user && ` by ${run.user}`}</span>
      <span><Elapsed from={run.started} to={run.ended ?? run.stopped} running={run.state === "running"} /></span>
      <Lineage run={run} />
    </>
  );
  return (
    <Page
      title={`Run ${run.number}`} crumbs={[keyspaceCrumb(path)]} facts={facts} actions={<RunActions />}
      badges={<><span role="status" aria-label="State of the run" className="row"><StateBadge state={run.state} /></span>{offline && <Offline />}</>}
    >
      <RunNews />
      <nav className="tabs" aria-label="Views of the run">
        <NavLink to={base} end>Graph</NavLink>
        <NavLink to={`${base}/nodes`}>Nodes <Badge>{run.nodes.length}</Badge></NavLink>
        <NavLink to={`${base}/timeline`}>Timeline</NavLink>
        <NavLink to={`${base}/events`}>Events</NavLink>
        <NavLink to={`${base}/script`}>Script</NavLink>
      </nav>
      <Outlet />
    </Page>
  );
}
