import { useMutation } from "@tanstack/react-query";
import { FileSpreadsheet, Upload } from "lucide-react";
import { useRef, useState } from "react";
import { api, bodyOf, http, refresh } from "../api/client";
import type { InferenceRequest } from "../api/schema";
import { DialogButton, type Opener } from "../components/Action";
import { Button } from "../components/Button";
import { Callout } from "../components/Callout";
import { Field } from "../components/Field";
import { Failure, Loaded } from "../components/Loaded";
import { bytes } from "../text/format";
import { useBench } from "./context";
import { listValue, parse, stringValue, type Value, valueAt } from "./text/tree";

const mostListed = 200;
const hintNames = { member: "Files in an archive, such as *.csv", sheet: "Sheet of a workbook", separator: "Separator", decimal: "Decimal mark", encoding: "Encoding" };

type Hints = Omit<InferenceRequest, "file">;
type OnReader = (name: string, reader: Value) => unknown;

/** FileButton has the user pick or upload a file, and gives the name and the r of a node that reads it. */
export function FileButton({ onReader, ...button }: Opener & { onReader: OnReader }) {
  return <DialogButton button={button}><FilePicker onReader={onReader} /></DialogButton>;
}

/** inferReader asks the server for a reader, and has that call the file as the script must. */
async function inferReader(file: { path: string; url: string }, hints: Hints) {
  const { text } = await bodyOf(http.POST("/api/scripts/infer", { body: { ...hints, file: file.path } }));
  const node = valueAt(parse(text, "json").root, "nodes")?.members[0];
  const reader = valueAt(node?.value, "r");
  if (!node || !reader) throw new Error("The reply has no reader.");
  // An escaped brace starts no parameter.
  const url = { ...stringValue(file.url), quoted: JSON.stringify(file.url).replaceAll("{", "\\u007b") };
  return { name: String(node.key), reader: { ...reader, members: reader.members.map(({ key, value }) => ({ key, value: key === "urls" ? listValue([url]) : value })) } };
}

function FilePicker({ onReader }: { onReader: OnReader }) {
  const { directory } = useBench().request;
  const form = useRef<HTMLFormElement>(null);
  const chooser = useRef<HTMLInputElement>(null);
  const [search, setSearch] = useState("");
  const [hints, setHints] = useState<Hints>({});
  const list = api.useQuery("get", "/api/files", { params: { query: { directory } } });
  const inFolder = (url: string) => ({ url, path: /^(\/|\w+:)/.test(url) ? url : `${directory}/${url}` });
  const pick = useMutation({
    mutationFn: async (file: File | { path: string; url: string }) => {
      if (!(file instanceof File)) return inferReader(file, hints);
      const uploaded = inFolder(file.name);
      await http.POST("/api/files", { params: { query: { path: uploaded.path } }, body: "", bodySerializer: () => file, headers: { "Content-Type": "application/octet-stream" } });
      void refresh();
      return inferReader(uploaded, hints);
    },
  });
  const choose = (file: Parameters<typeof pick.mutate>[0] | undefined) => file && pick.mutate(file, {
    onSuccess: ({ name, reader }) => {
      form.current?.closest("dialog")?.close();
      onReader(name, reader);
    },
  });
  return (
    <form
      ref={form} className="stack file-picker" onDragOver={(event) => event.preventDefault()}
      onDrop={(event) => { event.preventDefault(); choose(event.dataTransfer.files[0]); }}
      onSubmit={(event) => { event.preventDefault(); choose(search ? list.data?.files.find(({ path }) => path === search) ?? inFolder(search) : undefined); }}
    >
      <h2>Choose a file</h2>
      <Field label="File" help="Search the server's files, or type a pattern such as in/*.csv, or a URL.">
        {(control) => <input {...control} type="search" value={search} onChange={({ target }) => setSearch(target.value)} />}
      </Field>
      <Loaded query={list}>
        {({ files, truncated }) => {
          const found = files.filter(({ path }) => path.toLowerCase().includes(search.toLowerCase()));
          return (
            <div className="file-list">
              {found.slice(0, mostListed).map((file) => (
                <button key={file.path} type="button" className="row" disabled={pick.isPending} onClick={() => choose(file)}>
                  <FileSpreadsheet /><span className="grow clip">{file.path}</span><span className="quiet small">{bytes(file.bytes)}</span>
                </button>
              ))}
              {found.length === 0 && <p className="quiet">{files.length > 0 ? "No file has that name." : "The server has no data files yet. Upload one, or drop it here."}</p>}
              {(truncated || found.length > mostListed) && <p className="quiet small">There are more files than are listed.</p>}
            </div>
          );
        }}
      </Loaded>
      <details>
        <summary>How to read it</summary>
        <div className="hints">
          {Object.entries(hintNames).map(([name, label]) => (
            <Field key={name} label={label}>{(control) => <input {...control} onChange={({ target }) => setHints({ ...hints, [name]: target.value || undefined })} />}</Field>
          ))}
          <label className="row"><input type="checkbox" onChange={({ target }) => setHints({ ...hints, no_header: target.checked })} />It has no header</label>
        </div>
      </details>
      {pick.isPending && <Callout>Reading every row, to find the columns and their types…</Callout>}
      {pick.error && <Failure error={pick.error} title="No node was made" />}
      <footer>
        <input ref={chooser} type="file" hidden onChange={({ target }) => { choose(target.files?.[0]); target.value = ""; }} />
        <span className="grow"><Button icon={Upload} disabled={pick.isPending} onClick={() => chooser.current?.click()}>Upload…</Button></span>
        <Button onClick={() => form.current?.closest("dialog")?.close()}>Cancel</Button>
        <Button type="submit" className="primary" disabled={pick.isPending || !search}>Read</Button>
      </footer>
    </form>
  );
}
