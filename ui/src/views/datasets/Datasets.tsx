import { Database } from "lucide-react";
import { Link } from "react-router";
import { api } from "../../api/client";
import { Empty } from "../../components/Empty";
import { Loaded } from "../../components/Loaded";
import { Page } from "../../components/Page";
import { Table } from "../../components/Table";
import { Ago } from "../../components/Time";
import { datasetPath } from "../../paths";
import { bytes, count } from "../../text/format";
import { Change, WrittenBy } from "./Revision";

export function Datasets() {
  const datasets = api.useQuery("get", "/api/datasets", undefined, { refetchInterval: 5000 });
  const headings = ["Name", { figure: "Rows" }, { figure: "Size" }, { figure: "Parts" }, { figure: "Version" }, "Last change", "By", "When"];
  return (
    <Page title="Datasets" facts={<span>Tables that outlive the runs that write them.</span>}>
      <div className="card">
        <Loaded query={datasets}>
          {(list) => (list.length === 0 ? (
            <Empty icon={Database} title="There are no datasets yet"><p>A node with <code>{"w: {dataset: NAME}"}</code> creates one.</p></Empty>
          ) : (
            <Table label="Datasets" headings={headings}>
              {list.map((latest) => (
                <tr key={latest.dataset}>
                  <th scope="row"><Link className="plain" to={datasetPath(latest.dataset)}>{latest.dataset}</Link></th>
                  <td className="number">{count(latest.rows)}</td>
                  <td className="number">{bytes(latest.bytes)}</td>
                  <td className="number">{count(latest.parts)}</td>
                  <td className="number">{latest.version}</td>
                  <td><Change revision={latest} /></td>
                  <td><WrittenBy writer={latest.writer} /></td>
                  <td className="quiet"><Ago time={latest.at} /></td>
                </tr>
              ))}
            </Table>
          ))}
        </Loaded>
      </div>
    </Page>
  );
}
