import { Play } from "lucide-react";
import { useLocation } from "react-router";
import type { QueryParameter } from "../../api/schema";
import { Button } from "../../components/Button";
import { Card } from "../../components/Card";
import { Choice } from "../../components/Choice";
import { Empty } from "../../components/Empty";
import { Field } from "../../components/Field";
import { useQueryString } from "../../components/useQueryString";
import { withQuery } from "../../paths";
import { usePublished } from "./QueryPage";
import { Reply } from "./Reply";

const views = [{ value: "table", label: "Table" }, { value: "json", label: "JSON" }, { value: "xml", label: "XML" }, { value: "csv", label: "CSV" }];

/** TryIt keeps the call in its own URL, as the query's URL does. No parameter may be called format. */
export function TryIt() {
  const { name, parameters, fields } = usePublished();
  const [read, change] = useQueryString();
  const visit = useLocation();
  const values = Object.fromEntries(parameters.map((parameter) => [parameter.name, read(parameter.name)]));
  const format = views.find(({ value }) => value === read("format"))?.value ?? "table";
  const ready = parameters.every((parameter) => !parameter.required || values[parameter.name]);
  // A query that needs no value may read every row, so opening its page does not call it.
  const wanted = visit.search !== "";
  const url = location.origin + withQuery(`/q/${encodeURIComponent(name)}`, { ...values, format: format === "table" ? "" : format });
  return (
    <div className="try-it">
      <Card title="Parameters">
        <form
          className="stack padded"
          onSubmit={(event) => {
            event.preventDefault();
            change({ ...(Object.fromEntries(new FormData(event.currentTarget)) as Record<string, string>), format });
          }}
        >
          {parameters.length === 0 && <p className="quiet">It takes none.</p>}
          {parameters.map((parameter) => <Input key={`${parameter.name}=${read(parameter.name)}`} parameter={parameter} value={read(parameter.name)} />)}
          <Button type="submit" className="primary" icon={Play}>Call</Button>
        </form>
      </Card>
      <div className="stack">
        <Card title="Reply" actions={<Choice label="Format" value={format} options={views} onChange={(value) => change({ format: value })} />}>
          {ready && wanted
            ? <Reply name={name} values={values} format={format} fields={fields} call={visit.key} />
            : <Empty icon={Play} title="The reply appears here">{parameters.length > 0 && "Fill in the parameters, and press Call."}</Empty>}
        </Card>
        <Card title="From a program" note="With a token that may call it">
          <dl className="pairs padded">
            <dt>URL</dt><dd><code className="whole">{url}</code></dd>
            <dt>curl</dt><dd><code className="whole">{`curl -H "Authorization: Bearer $TOKEN" '${url}'`}</code></dd>
          </dl>
        </Card>
      </div>
    </div>
  );
}

function Input({ parameter, value }: { parameter: QueryParameter; value: string }) {
  const { name, type, required, doc, default: fallback } = parameter;
  const kind = type.replace("?", "");
  const choices = parameter.choices ?? (kind === "bool" ? ["true", "false"] : undefined);
  const input = { name, required, defaultValue: value };
  const absent = required ? "Required." : fallback ? `By default ${fallback}.` : "Optional.";
  return (
    <Field label={<>{name} <code className="quiet type">{type}</code></>} help={[absent, doc].filter(Boolean).join(" ")}>
      {(control) => (choices ? (
        <select {...control} {...input}>
          <option value="">{required ? "Choose…" : "Left out"}</option>
          {choices.map((choice) => <option key={choice} value={choice}>{choice}</option>)}
        </select>
      ) : (
        // Numbers are typed as text, which keeps their digits.
        <input {...control} {...input} type={kind === "date" ? "date" : "text"} placeholder={fallback ?? (kind === "datetime" ? "2026-10-31T14:00:00Z" : "")} spellCheck={false} />
      ))}
    </Field>
  );
}
