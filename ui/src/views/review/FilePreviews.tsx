import { api, frozen } from "../../api/client";
import type { FilePreview } from "../../api/schema";
import { Card } from "../../components/Card";
import { Listing } from "../../components/Listing";
import { Loaded } from "../../components/Loaded";
import { Rooted } from "../../components/Rooted";
import { baseName, plural } from "../../text/format";
import { useRun } from "../run/useRun";

/** FilePreviews shows the start of each file that an approval would publish. */
export function FilePreviews({ gate }: { gate: string }) {
  const params = { path: { ...useRun().path, gate }, query: { lines: 12 } };
  const previews = api.useQuery("get", "/api/keyspaces/{keyspace}/runs/{run}/gates/{gate}/preview", { params }, frozen);
  return <Loaded query={previews}>{(list) => list.map((preview) => <Preview key={preview.node} preview={preview} />)}</Loaded>;
}

function Preview({ preview: { node, url, unavailable, files, rows, partial, text, binary } }: { preview: FilePreview }) {
  const kind = useRun().run.graph.nodes.find(({ name }) => name === node)?.kind;
  const target = kind === "table_dataset" ? "Dataset" : "Files";
  const note = url && !partial && `${plural(rows, "row")}${files > 1 ? `, the first of ${plural(files, "file")}` : ""}`;
  return (
    <Card title={url ? `Will publish ${baseName(url)}` : `${target} of ${node}`} note={note}>
      {text ? <Listing label={`The start of ${url ?? node}`} text={text} />
        : <p className="padded quiet">There is no preview: {unavailable ?? (binary ? "the format is not text" : "no file would be written")}.</p>}
      {url && <footer className="wrap"><span><code><Rooted text={url} /></code>{partial && " · Made from the start of a large table, so the real file may differ."}</span></footer>}
    </Card>
  );
}
