import "./designer.css";
import { FileCode2, Plus } from "lucide-react";
import { useState } from "react";
import { Link, useNavigate } from "react-router";
import { api, frozen } from "../api/client";
import { useRefusal } from "../api/session";
import { Button } from "../components/Button";
import { Callout } from "../components/Callout";
import { Card } from "../components/Card";
import { Field } from "../components/Field";
import { Loaded } from "../components/Loaded";
import { Page, PendingPage } from "../components/Page";
import { useQueryString } from "../components/useQueryString";
import { designerPath } from "../paths";
import { ScriptLinks } from "../views/start/ScriptLinks";
import { Workbench } from "./Workbench";

export function Designer() {
  const refusal = useRefusal("operator");
  const [read] = useQueryString();
  const path = read("script");
  if (path && !refusal) return <Opened key={path} path={path} />;
  return <Page title="Designer" crumbs={[]}>{refusal ? <Callout title="You cannot edit scripts">{refusal}</Callout> : <Chooser />}</Page>;
}

function Opened({ path }: { path: string }) {
  const catalogue = api.useQuery("get", "/api/scripts/catalogue", undefined, frozen);
  const file = api.useQuery("get", "/api/scripts/file", { params: { query: { path } } }, frozen);
  if (file.data && catalogue.data) return <Workbench path={path} opened={file.data} catalogue={catalogue.data} />;
  return <PendingPage title={path} crumbs={[{ label: "Designer", to: designerPath() }]} query={file.data ? catalogue : file} />;
}

function Chooser() {
  const navigate = useNavigate();
  const scripts = api.useQuery("get", "/api/scripts");
  const [name, setName] = useState("");
  const path = /\.(json|ya?ml)$/i.test(name) ? name.trim() : `${name.trim()}.json`;
  const taken = scripts.data?.scripts.some((script) => script.path === path);
  return (
    <div className="designer-start">
      <Card title="New script">
        <form className="stack padded" action={() => navigate(designerPath(path))}>
          <Field label="Name" help="Such as sales/monthly. It is JSON, unless the name ends in .yaml. Files that you upload go in its folder.">
            {(control) => <input {...control} required value={name} onChange={({ target }) => setName(target.value)} />}
          </Field>
          <div className="row">
            <Button type="submit" className="primary" icon={Plus} disabled={taken}>Create</Button>
            {taken && <Link className="row" to={designerPath(path)}><FileCode2 />It exists. Open it.</Link>}
          </div>
        </form>
      </Card>
      <Card title="Open a script"><Loaded query={scripts}>{(list) => <ScriptLinks list={list} to={designerPath} />}</Loaded></Card>
    </div>
  );
}
