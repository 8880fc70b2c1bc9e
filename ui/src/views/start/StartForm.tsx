import { Pencil, Play } from "lucide-react";
import { useState } from "react";
import { Link, useNavigate } from "react-router";
import { api } from "../../api/client";
import type { ScriptFile, ScriptForm } from "../../api/schema";
import { Button } from "../../components/Button";
import { Card } from "../../components/Card";
import { Field } from "../../components/Field";
import { Failure, Loaded } from "../../components/Loaded";
import { useQueryString } from "../../components/useQueryString";
import { designerPath, refOf, runPath } from "../../paths";
import { ParameterField, type Values } from "./ParameterField";
import { useValidation, Verdict } from "./Verdict";

export function StartForm({ script, parametersFiles }: { script: string; parametersFiles: ScriptFile[] }) {
  const [read, change] = useQueryString();
  const file = read("parameters") || undefined;
  const form = api.useQuery("get", "/api/scripts/form", { params: { query: { path: script, parameters_file: file } } });
  const picker = parametersFiles.length > 0 && (
    <select aria-label="Parameters file" value={file ?? ""} onChange={(event) => change({ parameters: event.target.value })}>
      <option value="">No parameters file</option>
      {parametersFiles.map(({ path }) => <option key={path}>{path}</option>)}
    </select>
  );
  return (
    <Card title={script} actions={<>{picker}<Link className="button" to={designerPath(script)}><Pencil />Edit</Link></>}>
      <Loaded query={form}>{(data) => <Fields key={file} form={data} file={file} firstKeyspace={read("keyspace") || data.keyspace} />}</Loaded>
    </Card>
  );
}

function Fields({ form, file, firstKeyspace }: { form: ScriptForm; file?: string; firstKeyspace: string }) {
  const navigate = useNavigate();
  const [values, setValues] = useState<Values>({});
  const [{ keyspace, description, directory, from }, setSettings] = useState({ keyspace: firstKeyspace, description: "", directory: form.directory, from: "" });
  const setting = (name: string) => (event: { target: { value: string } }) => setSettings((old) => ({ ...old, [name]: event.target.value }));

  const request = { script: form.path, parameters_file: file, directory, parameters: values };
  const missing = form.parameters.filter((parameter) => parameter.default === undefined && values[parameter.name] === undefined).map(({ name }) => name);
  const validation = useValidation(request, missing.length === 0);
  const start = api.useMutation("post", "/api/keyspaces/{keyspace}/runs", { onSuccess: ({ run }) => navigate(runPath(refOf(run))) });

  return (
    <form
      className="stack padded"
      onSubmit={(event) => {
        event.preventDefault();
        start.mutate({ params: { path: { keyspace } }, body: { ...request, description, start: from ? [from] : undefined } });
      }}
    >
      {form.parameters.length > 0 && (
        <fieldset>
          <legend>Parameters</legend>
          {form.parameters.map((parameter) => <ParameterField key={parameter.name} parameter={parameter} values={values} onChange={setValues} />)}
        </fieldset>
      )}
      <fieldset>
        <legend>Run</legend>
        <Field label="Keyspace" help="Runs in one keyspace are compared with each other.">
          {(control) => <input {...control} required value={keyspace} onChange={setting("keyspace")} />}
        </Field>
        <Field label="Description" help="Optional. It is shown in lists of runs.">
          {(control) => <input {...control} value={description} onChange={setting("description")} />}
        </Field>
        <Field label="Folder" help="Where the script's relative paths start.">
          {(control) => <input {...control} required value={directory} onChange={setting("directory")} />}
        </Field>
        <Field label="Start from" help="Earlier nodes are read from earlier runs.">
          {(control) => (
            <select {...control} value={from} onChange={setting("from")}>
              <option value="">The beginning</option>
              {validation.data?.graph?.nodes.filter(({ manual }) => !manual).map(({ name }) => <option key={name}>{name}</option>)}
            </select>
          )}
        </Field>
      </fieldset>
      <Verdict validation={validation} missing={missing} declarations={form.diagnostics} />
      {start.error && <Failure error={start.error} title="The run was not started" />}
      <div><Button type="submit" className="primary" icon={Play} disabled={start.isPending}>Start</Button></div>
    </form>
  );
}
