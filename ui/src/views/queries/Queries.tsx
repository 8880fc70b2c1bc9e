import { Radio } from "lucide-react";
import { Link } from "react-router";
import { api } from "../../api/client";
import { Empty } from "../../components/Empty";
import { Loaded } from "../../components/Loaded";
import { Page } from "../../components/Page";
import { Table } from "../../components/Table";
import { Ago } from "../../components/Time";
import { queryPath } from "../../paths";
import { DataVersions, QueryBadge } from "./Versions";

export function Queries() {
  const queries = api.useQuery("get", "/api/queries", undefined, { refetchInterval: 5000 });
  return (
    <Page title="Queries" facts={<span>Published queries answer from datasets over HTTP, with no run.</span>} actions={<a className="button" href="/q/openapi.json">OpenAPI</a>}>
      <div className="card">
        <Loaded query={queries}>
          {(list) => (list.length === 0 ? (
            <Empty icon={Radio} title="No query is published yet"><p>Publish those of a script with <code>runnel publish SCRIPT</code>.</p></Empty>
          ) : (
            <Table label="Queries" headings={["Name", "State", "Parameters", "Code", "Data", "Changed"]}>
              {list.map(({ name, description, state, parameters, code, data, last }) => (
                <tr key={name}>
                  <th scope="row"><Link className="plain" to={queryPath(name)}>{name}</Link><div className="quiet small">{description}</div></th>
                  <td><QueryBadge state={state} /></td>
                  <td className="mono">{parameters.map((parameter) => parameter.name).join(", ")}</td>
                  <td className="nowrap">version {code}</td>
                  <td><DataVersions data={data} /></td>
                  <td className="quiet"><Ago time={last.at} /></td>
                </tr>
              ))}
            </Table>
          ))}
        </Loaded>
      </div>
    </Page>
  );
}
