import "./keyspace.css";
import { Play, Trash2 } from "lucide-react";
import { Link, useNavigate, useParams } from "react-router";
import { api, http } from "../../api/client";
import { Action } from "../../components/Action";
import { Button } from "../../components/Button";
import { Card } from "../../components/Card";
import { Loaded } from "../../components/Loaded";
import { Page } from "../../components/Page";
import { useQueryString, wholeNumber } from "../../components/useQueryString";
import { withQuery } from "../../paths";
import { NodeGrid } from "./NodeGrid";
import { RunList } from "./RunList";

export function Keyspace() {
  const { keyspace = "" } = useParams();
  const [read, change] = useQueryString();
  const before = wholeNumber(read("before"));
  const grid = api.useQuery(
    "get", "/api/keyspaces/{keyspace}/grid", { params: { path: { keyspace }, query: { before, limit: 20 } } },
    { refetchInterval: ({ state }) => (state.data?.runs.some((run) => run.state === "running") ? 1000 : 5000) },
  );
  const script = grid.data?.runs[0]?.script;
  const actions = script && (
    <>
      <Link className="button" to={withQuery("/audit", { keyspace })}>Audit trail</Link>
      <Drop keyspace={keyspace} />
      <Link className="button primary" to={withQuery("/start", { script, keyspace })}><Play />New run</Link>
    </>
  );
  return (
    <Page title={keyspace} crumbs={[]} facts={script && <span>{script}</span>} actions={actions}>
      <Loaded query={grid}>
        {(data) => {
          const paging = (
            <>
              {before !== undefined && <Button className="small" onClick={() => change({ before: "" })}>Newest runs</Button>}
              {data.next && <Button className="small" onClick={() => change({ before: data.next ?? "" })}>Older runs</Button>}
            </>
          );
          return (
            <>
              <Card title="Nodes by run" note="Rows written, newest run first" actions={paging}><NodeGrid keyspace={keyspace} grid={data} /></Card>
              <Card title="Runs"><RunList runs={data.runs} /></Card>
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

function Drop({ keyspace }: { keyspace: string }) {
  const navigate = useNavigate();
  const drop = async () => {
    await http.DELETE("/api/keyspaces/{keyspace}", { params: { path: { keyspace } } });
    await navigate("/");
  };
  return (
    <Action button={{ label: "Drop", icon: Trash2, needs: "admin" }} title={`Drop ${keyspace}?`} verb="Delete all its runs" perform={drop}>
      <p>Every run and table in this keyspace is deleted for good. Published files and the audit trail stay.</p>
    </Action>
  );
}
