import { FileCode2, FolderSearch } from "lucide-react";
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
import { ScriptLinks } from "./ScriptLinks";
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
  const script = read("script");
  if (list.scripts.length === 0 && !script) {
    return (
      <div className="card">
        <Empty icon={FolderSearch} title="There are no scripts"><p>Put a JSON or YAML script under <code>{roots.join(" or ")}</code>.</p></Empty>
      </div>
    );
  }
  return (
    <div className="start">
      <Card title="Scripts">
        <ScriptLinks list={list} current={script} to={(path) => withQuery("/start", { script: path })} />
      </Card>
      {script
        ? <StartForm key={script} script={script} parametersFiles={list.parameters_files} />
        : <div className="card"><Empty icon={FileCode2} title="Choose a script">Its parameters become a form, which is checked as you type.</Empty></div>}
    </div>
  );
}
