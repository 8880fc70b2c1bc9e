import "./start.css";
import { FileCode2, FolderSearch } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import { api } from "../../api/client";
import type { ScriptList } from "../../api/schema";
import { useRefusal, useSession } from "../../api/session";
import { Callout } from "../../components/Callout";
import { Card } from "../../components/Card";
import { Empty } from "../../components/Empty";
import { Loaded } from "../../components/Loaded";
import { Page } from "../../components/Page";
import { useQueryString } from "../../components/useQueryString";
import { withQuery } from "../../paths";
import { StartForm } from "./StartForm";

export function Start() {
  const refusal = useRefusal("operator");
  const scripts = api.useQuery("get", "/api/scripts", undefined, { enabled: !refusal });
  return (
    <Page title="Start a run" crumbs={[]}>
      {refusal ? <Callout title="You cannot start runs">{refusal}</Callout> : <Loaded query={scripts}>{(list) => <Chooser list={list} />}</Loaded>}
    </Page>
  );
}

function Chooser({ list }: { list: ScriptList }) {
  const { roots } = useSession();
  const [read] = useQueryString();
  const [search, setSearch] = useState("");
  const script = read("script");
  if (list.scripts.length === 0 && !script) {
    return (
      <div className="card">
        <Empty icon={FolderSearch} title="There are no scripts"><p>Put a JSON or YAML script under <code>{roots.join(" or ")}</code>.</p></Empty>
      </div>
    );
  }
  const found = list.scripts.filter(({ path }) => path.toLowerCase().includes(search.toLowerCase()));
  return (
    <div className="start">
      <Card title="Scripts">
        <nav aria-label="Script files" className="scripts">
          <input type="search" aria-label="Find a script" placeholder="Find a script" value={search} onChange={(event) => setSearch(event.target.value)} />
          {found.map(({ path }) => (
            <Link key={path} className="row wrap" to={withQuery("/start", { script: path })} aria-current={path === script || undefined}><FileCode2 />{path}</Link>
          ))}
          {found.length === 0 && <p className="quiet">No script has that name.</p>}
          {list.truncated && <p className="quiet small">The roots hold too many files to list them all.</p>}
        </nav>
      </Card>
      {script
        ? <StartForm key={script} script={script} parametersFiles={list.parameters_files} />
        : <div className="card"><Empty icon={FileCode2} title="Choose a script">Its parameters become a form, which is checked as you type.</Empty></div>}
    </div>
  );
}
