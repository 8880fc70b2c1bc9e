import "./queries.css";
import { NavLink, Outlet, useOutletContext, useParams } from "react-router";
import { api, isRefusal } from "../../api/client";
import type { QueryStatus } from "../../api/schema";
import { Callout } from "../../components/Callout";
import { Card } from "../../components/Card";
import { Listing } from "../../components/Listing";
import { Loaded } from "../../components/Loaded";
import { Offline } from "../../components/Offline";
import { Page, PendingPage } from "../../components/Page";
import { Table } from "../../components/Table";
import { Moment } from "../../components/Time";
import { queryPath } from "../../paths";
import { capitalized } from "../../text/format";
import { QueryActions } from "./QueryActions";
import { DataVersions, newerData, QueryBadge } from "./Versions";

const crumbs = [{ label: "Queries", to: "/queries" }];

export const usePublished = () => useOutletContext<QueryStatus>();

export function QueryPage() {
  const { query: name = "" } = useParams();
  const query = api.useQuery("get", "/api/queries/{name}", { params: { path: { name } } }, { refetchInterval: 5000 });
  const status = query.data;
  if (!status || isRefusal(query.error)) return <PendingPage title={name} crumbs={crumbs} query={query} />;
  const { description, state, code, data, problem } = status;
  const newer = newerData(status);
  const facts = (
    <>
      {description && <span className="text">{description}</span>}
      <span>code version {code}</span>
      {Object.keys(data).length > 0 && <span>serves <DataVersions data={data} /></span>}
    </>
  );
  return (
    <Page title={name} crumbs={crumbs} facts={facts} badges={<><QueryBadge state={state} />{query.error && <Offline />}</>} actions={<QueryActions status={status} />}>
      {problem && <Callout tone={state === "failing" ? "bad" : "warn"} title="The newest data cannot be served"><pre>{problem}</pre></Callout>}
      {!problem && state !== "current" && Object.keys(newer).length > 0 && (
        <Callout tone={state === "waiting" ? "warn" : "plain"}>{state === "waiting" ? "Waiting for approval" : "Newer, and not served"}: <DataVersions data={newer} />.</Callout>
      )}
      <nav className="tabs" aria-label="Views of the query">
        <NavLink to={queryPath(name)} end>Try it</NavLink>
        <NavLink to={`${queryPath(name)}/code`}>Code</NavLink>
        <NavLink to={`${queryPath(name)}/history`}>History</NavLink>
      </nav>
      <Outlet key={name} context={status} />
    </Page>
  );
}

export function QueryCode() {
  const { code, text, fields } = usePublished();
  return (
    <div className="sidebar-layout">
      <Card title={`Version ${code}`} note="As it is stored"><Listing label="The query's code" text={text} /></Card>
      <Card title="Fields of the reply">
        <Table label="Fields of the reply" headings={["Name", "Type"]}>
          {fields.map(({ name, type }) => <tr key={name} className="mono"><th scope="row" className="wrap">{name}</th><td className="quiet">{type}</td></tr>)}
        </Table>
      </Card>
    </div>
  );
}

const mostChanges = 100;

export function QueryHistory() {
  const { name } = usePublished();
  const history = api.useQuery("get", "/api/queries/{name}/history", { params: { path: { name }, query: { limit: mostChanges } } });
  return (
    <div className="card">
      <Loaded query={history}>
        {(changes) => (
          <Table label="History" headings={["When", "Change", "By", "Code", "Data", "Comment"]}>
            {changes.map(({ number, at, action, user, code, pinned, comment, problem }) => (
              <tr key={number}>
                <td className="quiet"><Moment time={at} /></td>
                <th scope="row"><strong>{capitalized(action)}</strong></th>
                <td>{user}</td>
                <td className="nowrap">{code > 0 && `version ${code}`}</td>
                <td>{code > 0 && (pinned ? <DataVersions data={pinned} /> : "The newest")}</td>
                <td className="wrap">{comment ?? problem}</td>
              </tr>
            ))}
          </Table>
        )}
      </Loaded>
      {history.data?.length === mostChanges && <footer>These are the last {mostChanges} changes.</footer>}
    </div>
  );
}
