import { Link, NavLink, Outlet, useOutletContext, useParams } from "react-router";
import { api, bodyOf, http } from "../../api/client";
import type { Portrait } from "../../api/schema";
import { Badge } from "../../components/Badge";
import { Callout } from "../../components/Callout";
import { Page, PendingPage } from "../../components/Page";
import { Ago } from "../../components/Time";
import { useQueryString, wholeNumber } from "../../components/useQueryString";
import { datasetPath } from "../../paths";
import { RowBrowser } from "../../table/Rows";
import { bytes, plural } from "../../text/format";
import { Compact, RollBack } from "./DatasetActions";
import { WrittenBy } from "./Revision";

const crumbs = [{ label: "Datasets", to: "/datasets" }];

export const useDataset = () => useOutletContext<Portrait>();

/** DatasetPage shows the latest version, or the one in the URL. */
export function DatasetPage() {
  const { dataset = "" } = useParams();
  const [read] = useQueryString();
  const version = wholeNumber(read("version"));
  const shown = api.useQuery("get", "/api/datasets/{dataset}", { params: { path: { dataset }, query: { version } } });
  const latest = api.useQuery("get", "/api/datasets/{dataset}/versions", { params: { path: { dataset }, query: { limit: 1 } } }).data?.[0]?.version ?? 0;
  const portrait = shown.data;
  if (!portrait) return <PendingPage title={dataset} crumbs={crumbs} query={shown} />;
  const earlier = version !== undefined && version < latest;
  const facts = (
    <>
      <span className="text">{plural(portrait.rows, "row")}</span>
      <span>{bytes(portrait.bytes)} in {plural(portrait.parts, "part")}</span>
      <span>changed <Ago time={portrait.at} /> by <WrittenBy writer={portrait.writer} /></span>
    </>
  );
  return (
    <Page
      title={dataset} crumbs={crumbs} facts={facts} badges={<Badge tone={earlier ? "warn" : "accent"}>Version {portrait.version}</Badge>}
      actions={earlier ? <RollBack to={portrait} /> : <Compact dataset={dataset} />}
    >
      {earlier && <Callout tone="warn">This is an earlier version. <Link className="inline" to={datasetPath(dataset)}>See the latest, version {latest}</Link>.</Callout>}
      <nav className="tabs" aria-label="Views of the dataset">
        <NavLink to={datasetPath(dataset, version)} end>Overview</NavLink>
        <NavLink to={datasetPath(dataset, version, "/rows")}>Rows</NavLink>
        <NavLink to={datasetPath(dataset, version, "/versions")}>Versions</NavLink>
      </nav>
      <Outlet context={portrait} />
    </Page>
  );
}

/** DatasetRows names its version in every request, so that no two pages come from different ones. */
export function DatasetRows() {
  const { dataset, version, columns } = useDataset();
  return (
    <RowBrowser
      name={dataset} columns={columns} apiPath={`/api${datasetPath(dataset)}`} version={version}
      fetchPage={({ where, from, limit }, signal) =>
        bodyOf(http.GET("/api/datasets/{dataset}/rows", { params: { path: { dataset }, query: { version, where, from, limit } }, signal }))}
    />
  );
}
