import { Link } from "react-router";
import { api } from "../../api/client";
import type { Revision } from "../../api/schema";
import { Badge } from "../../components/Badge";
import { Loaded } from "../../components/Loaded";
import { OlderPager } from "../../components/Pager";
import { Table } from "../../components/Table";
import { Moment } from "../../components/Time";
import { useQueryString, wholeNumber } from "../../components/useQueryString";
import { datasetPath } from "../../paths";
import { bytes, count } from "../../text/format";
import { RollBack } from "./DatasetActions";
import { useDataset } from "./DatasetPage";
import { Change, Sources, WrittenBy } from "./Revision";

const headings = ["Version", "When", "Change", "By", "Sources", { figure: "Rows" }, { figure: "Size" }, { unseen: "Actions" }];

export function DatasetVersions() {
  const { dataset } = useDataset();
  const [read, change] = useQueryString();
  const before = wholeNumber(read("before"));
  const versions = api.useQuery("get", "/api/datasets/{dataset}/versions", { params: { path: { dataset }, query: { before, limit: 25 } } });
  const oldest = versions.data?.at(-1)?.version ?? 1;
  return (
    <div className="card">
      <Loaded query={versions}>
        {(list) => (
          <Table label="Versions" headings={headings}>
            {list.map((revision, index) => <VersionRow key={revision.version} revision={revision} latest={!before && index === 0} />)}
          </Table>
        )}
      </Loaded>
      <OlderPager before={before} next={oldest > 1 ? oldest : undefined} onChange={(mark) => change({ before: mark })} />
    </div>
  );
}

function VersionRow({ revision, latest }: { revision: Revision; latest: boolean }) {
  const { dataset, version, collected, operation, writer } = revision;
  const readable = !collected && operation !== "drop";
  return (
    <tr>
      <th scope="row" className="nowrap">
        {readable ? <Link className="inline" to={datasetPath(dataset, version)} aria-label={`Version ${version}`}>{version}</Link> : version}{" "}
        {latest && <Badge tone="accent">Latest</Badge>}
        {collected && <Badge>Collected</Badge>}
      </th>
      <td className="quiet"><Moment time={revision.at} /></td>
      <td><Change revision={revision} /></td>
      <td><WrittenBy writer={writer} /></td>
      <td><Sources writer={writer} /></td>
      <td className="number">{count(revision.rows)}</td>
      <td className="number">{bytes(revision.bytes)}</td>
      <td className="number">{readable && !latest && <RollBack to={revision} small />}</td>
    </tr>
  );
}
