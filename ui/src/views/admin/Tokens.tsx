import { Plus } from "lucide-react";
import { useState } from "react";
import { api, http, refresh } from "../../api/client";
import type { NewToken, Role, Token } from "../../api/schema";
import { roles, useRefusal, useSession } from "../../api/session";
import { Action } from "../../components/Action";
import { Badge } from "../../components/Badge";
import { Button } from "../../components/Button";
import { Callout } from "../../components/Callout";
import { Card } from "../../components/Card";
import { Field } from "../../components/Field";
import { Failure, Loaded } from "../../components/Loaded";
import { Page } from "../../components/Page";
import { Table } from "../../components/Table";
import { Ago } from "../../components/Time";

const powers: Record<Role, string> = {
  query: "Can only call published queries.",
  viewer: "Can look at runs and download their data.",
  operator: "Can also start, stop, approve and re-run.",
  admin: "Can also manage tokens, drop keyspaces and submit Python.",
};

export function Tokens() {
  const refusal = useRefusal("admin");
  const tokens = api.useQuery("get", "/api/tokens", undefined, { enabled: !refusal });
  const [created, setCreated] = useState<NewToken>();
  return (
    <Page title="Tokens" facts={<span>All that is done with a token is recorded under its name.</span>}>
      {created && <Secret token={created} />}
      {refusal ? <Callout title="You cannot manage tokens">{refusal}</Callout> : (
        <div className="sidebar-layout">
          <div className="card">
            <Loaded query={tokens}>
              {(list) => (
                <Table label="Tokens" headings={["Name", "Role", "Created", { unseen: "Actions" }]}>
                  {list.map((token) => <TokenRow key={token.name} token={token} />)}
                </Table>
              )}
            </Loaded>
          </div>
          <Card title="New token"><TokenForm onCreated={setCreated} /></Card>
        </div>
      )}
    </Page>
  );
}

function TokenRow({ token: { name, role, created, created_by: creator } }: { token: Token }) {
  const own = useSession().name === name;
  return (
    <tr>
      <th scope="row" className="wrap"><strong>{name}</strong> {own && <Badge tone="accent">You</Badge>}</th>
      <td>{role}</td>
      <td className="quiet"><Ago time={created} />{creator && ` by ${creator}`}</td>
      <td className="number">
        <Action
          button={{ label: "Revoke", "aria-label": `Revoke ${name}`, className: "small danger", needs: "admin" }} title={`Revoke ${name}?`} verb="Revoke"
          perform={() => http.DELETE("/api/tokens/{name}", { params: { path: { name } } })}
        >
          <p>The token stops working at once, and {own ? "you are" : "whoever uses it is"} logged out.</p>
        </Action>
      </td>
    </tr>
  );
}

function TokenForm({ onCreated }: { onCreated: (token: NewToken) => void }) {
  const [name, setName] = useState("");
  const [role, setRole] = useState<Role>("viewer");
  const create = api.useMutation("post", "/api/tokens", {
    gcTime: 0,
    onSuccess: (token) => {
      onCreated(token);
      setName("");
      return refresh();
    },
  });
  return (
    <form
      className="stack padded"
      onSubmit={(event) => {
        event.preventDefault();
        create.mutate({ body: { name, role } });
      }}
    >
      <Field label="Name" help="A person or a program.">
        {(control) => <input {...control} required autoComplete="off" value={name} onChange={(event) => setName(event.target.value)} />}
      </Field>
      <Field label="Role" help={powers[role]}>
        {(control) => (
          <select {...control} value={role} onChange={(event) => setRole(event.target.value as Role)}>
            {roles.map((each) => <option key={each}>{each}</option>)}
          </select>
        )}
      </Field>
      {create.error && <Failure error={create.error} title="The token was not created" />}
      <Button type="submit" className="primary" icon={Plus} disabled={create.isPending}>Create</Button>
    </form>
  );
}

function Secret({ token: { name, secret } }: { token: NewToken }) {
  return (
    <Callout tone="good" title={`Copy the token for ${name} now: it is shown only once`}>
      <dl className="pairs">
        <dt>Token</dt><dd><code className="whole">{secret}</code></dd>
        <dt>Login link</dt><dd><code className="whole">{location.origin}/#token={secret}</code></dd>
      </dl>
    </Callout>
  );
}
