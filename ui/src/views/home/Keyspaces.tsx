import { Link } from "react-router";
import type { KeyspaceSummary } from "../../api/schema";
import { Card } from "../../components/Card";
import { looks, StateBadge } from "../../components/State";
import { Table } from "../../components/Table";
import { Ago } from "../../components/Time";
import { keyspacePath, refOf, runPath } from "../../paths";
import { baseName } from "../../text/format";

export function Keyspaces({ keyspaces }: { keyspaces: KeyspaceSummary[] }) {
  return (
    <Card title="Keyspaces">
      <Table label="Keyspaces" headings={["Name", "Recent runs", "Latest", { figure: "Started" }]}>
        {keyspaces.map(({ name, latest, recent }) => (
          <tr key={name}>
            <th scope="row" className="wrap">
              <Link className="plain" to={keyspacePath(name)}>{name}</Link>
              <div className="quiet small">{baseName(latest.script)}</div>
            </th>
            <td>
              <div className="marks">
                {recent.toReversed().map(({ number, state }) => (
                  <Link key={number} to={runPath({ keyspace: name, run: number })} data-tone={looks[state].tone} title={`Run ${number}: ${state}`} tabIndex={-1} />
                ))}
              </div>
            </td>
            <td><Link className="unmarked" to={runPath(refOf(latest))}><StateBadge state={latest.state} /></Link></td>
            <td className="number quiet"><Ago time={latest.started} /></td>
          </tr>
        ))}
      </Table>
    </Card>
  );
}
