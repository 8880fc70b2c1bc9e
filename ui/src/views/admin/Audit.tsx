import { ScrollText } from "lucide-react";
import { Link } from "react-router";
import { api } from "../../api/client";
import type { AuditEntry } from "../../api/schema";
import { Badge, type Tone } from "../../components/Badge";
import { Empty } from "../../components/Empty";
import { Loaded } from "../../components/Loaded";
import { Page } from "../../components/Page";
import { OlderPager } from "../../components/Pager";
import { Table } from "../../components/Table";
import { Moment } from "../../components/Time";
import { useQueryString } from "../../components/useQueryString";
import { keyspacePath, runPath } from "../../paths";
import { capitalized } from "../../text/format";

const tones: Record<string, Tone> = { approve: "good", reject: "bad", drop: "bad", stop: "warn" };

export function Audit() {
  const [read, change] = useQueryString();
  const query = { keyspace: read("keyspace") || undefined, before: read("before") || undefined, limit: 50 };
  const page = api.useQuery("get", "/api/audit", { params: { query } });
  const names = api.useQuery("get", "/api/keyspaces").data?.map(({ name }) => name) ?? [];
  const picker = (
    <select aria-label="Keyspace" value={query.keyspace ?? ""} onChange={(event) => change({ keyspace: event.target.value, before: "" })}>
      <option value="">All keyspaces</option>
      {[...new Set([...names, query.keyspace])].map((name) => name && <option key={name}>{name}</option>)}
    </select>
  );
  return (
    <Page title="Audit" facts={<span>Who did what, newest first. Nothing changes or deletes an entry.</span>} actions={picker}>
      <div className="card">
        <Loaded query={page}>
          {({ entries, next }) => (
            <>
              {entries.length === 0 ? <Empty icon={ScrollText} title="Nothing is recorded" /> : (
                <Table label="Audit trail" headings={["When", "Who", "Action", "Where", "Detail"]}>
                  {entries.map((entry) => <Entry key={entry.id} entry={entry} />)}
                </Table>
              )}
              <OlderPager before={query.before} next={next} onChange={(before) => change({ before })} />
            </>
          )}
        </Loaded>
      </div>
    </Page>
  );
}

function Entry({ entry: { at, user, action, keyspace, run, detail, comment } }: { entry: AuditEntry }) {
  return (
    <tr>
      <td className="quiet snug"><Moment time={at} /></td>
      <td>{user}</td>
      <td><Badge tone={tones[action]}>{capitalized(action)}</Badge></td>
      <td className="nowrap">{keyspace && <Link to={run ? runPath({ keyspace, run }) : keyspacePath(keyspace)}>{keyspace}{run && ` · run ${run}`}</Link>}</td>
      <td><div className="facts">{comment && <span className="text">{comment}</span>}{detail && <span>{detail}</span>}</div></td>
    </tr>
  );
}
