import { useQuery } from "@tanstack/react-query";
import { SearchX } from "lucide-react";
import { useMemo } from "react";
import { frozen, http } from "../../api/client";
import type { Field } from "../../api/schema";
import { Empty } from "../../components/Empty";
import { Listing } from "../../components/Listing";
import { Loaded } from "../../components/Loaded";
import { withQuery } from "../../paths";
import { RowGrid } from "../../table/RowGrid";
import { bytes, count, duration } from "../../text/format";
import { DataVersions } from "./Versions";

const mostCharacters = 50_000;

interface Props {
  name: string;
  values: Record<string, string>;
  /** format is table, or one of the server's. */
  format: string;
  fields: Field[];
  /** call changes when the same call is to be made again. */
  call: string;
}

async function ask(name: string, search: string, signal: AbortSignal) {
  const started = performance.now();
  const { data, response: { headers } } = await http.GET("/q/{name}", { params: { path: { name } }, querySerializer: () => search, parseAs: "text", cache: "no-store", signal });
  const versions = [...(headers.get("Runnel-Data") ?? "").matchAll(/([\w-]+)=(\d+)/g)].map(([, dataset = "", version]) => [dataset, Number(version)] as const);
  return { text: data ?? "", took: performance.now() - started, code: headers.get("Runnel-Code"), data: Object.fromEntries(versions), more: headers.get("Runnel-More") === "true" };
}

/** Reply calls a query. A table is made from json_strings, and text is never parsed, so no digit is lost. */
export function Reply({ name, values, format, fields, call }: Props) {
  const asText = format !== "table";
  const search = withQuery("", { ...values, format: asText ? format : "json_strings" }).slice(1);
  const reply = useQuery({ ...frozen, queryKey: ["reply", name, search, call], queryFn: ({ signal }) => ask(name, search, signal) });
  return (
    <Loaded query={reply}>
      {({ text, took, code, data, more }) => (
        <>
          {asText ? <Listing label="The reply" text={text.slice(0, mostCharacters)} /> : <Grid name={name} text={text} fields={fields} />}
          <footer role="status">
            <div className="facts">
              <span>{bytes(new Blob([text]).size)} in {duration(took)}</span>
              <span>code version {code}</span>
              {Object.keys(data).length > 0 && <span><DataVersions data={data} /></span>}
              {more && <span className="text">its limit left rows out</span>}
              {asText && text.length > mostCharacters && <span className="text">only the first {count(mostCharacters)} characters are shown</span>}
            </div>
          </footer>
        </>
      )}
    </Loaded>
  );
}

function Grid({ name, text, fields }: { name: string; text: string; fields: Field[] }) {
  const records = useMemo(() => (JSON.parse(text) as { rows: Record<string, string | null>[] }).rows, [text]);
  if (!records[0]) return <Empty icon={SearchX} title="The reply has no rows" />;
  // The reply names its own fields, since its code may be newer than this page.
  const columns = Object.keys(records[0]).map((field) => ({ name: field, type: fields.find((each) => each.name === field)?.type ?? "" }));
  const rows = records.map((record, position) => ({ position, cells: Object.values(record) }));
  return <RowGrid label={`Rows of ${name}`} columns={columns} rows={rows} />;
}
