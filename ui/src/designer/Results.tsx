import { keepPreviousData } from "@tanstack/react-query";
import { CircleCheck, CircleX, Table2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, problemOf } from "../api/client";
import type { Preview } from "../api/schema";
import { Badge } from "../components/Badge";
import { Callout } from "../components/Callout";
import { Choice } from "../components/Choice";
import { Empty } from "../components/Empty";
import { Listing } from "../components/Listing";
import { Failure, Skeleton } from "../components/Loaded";
import { Rooted } from "../components/Rooted";
import { useSettled } from "../components/useSettled";
import { RowGrid } from "../table/RowGrid";
import { capitalized, count, plural } from "../text/format";
import { useBench } from "./context";
import { MistakeText } from "./form/Mistakes";

/** Results shows the selected node's rows, or the script's mistakes. */
export function Results() {
  const { checked, selected, visit } = useBench();
  const [choice, setChoice] = useState<{ tab: string; visit: number }>();
  const sides = checked?.outline.nodes.find(({ name }) => name === selected?.name)?.sides ?? [];
  const mistakes = checked?.mistakes.length ?? 0;
  const options = [
    { value: "", label: "Preview" }, ...sides.map((side) => ({ value: `.${side}`, label: capitalized(side) })),
    { value: "mistakes", label: mistakes ? `Mistakes (${count(mistakes)})` : "Mistakes" },
  ];
  const usual = !selected && mistakes > 0 && checked?.outline.nodes.length !== 0 ? "mistakes" : "";
  const tab = choice?.visit === visit && options.some(({ value }) => value === choice.tab) ? choice.tab : usual;
  const tabs = <Choice label="Results" value={tab} options={options} onChange={(tab) => setChoice({ tab, visit })} />;
  return (
    <section className="card results" aria-label="Results">
      {tab !== "mistakes" && selected ? <NodePreview key={selected.name + tab} node={selected.name} side={tab.slice(1)} tabs={tabs} /> : (
        <>
          <header>{tabs}</header>
          {tab === "mistakes" ? <MistakeList /> : <Empty icon={Table2} title="Select a node">Its rows are worked out on a sample. Nothing is written.</Empty>}
        </>
      )}
    </section>
  );
}

function MistakeList() {
  const { checked, select } = useBench();
  if (!checked?.mistakes.length) return <Empty icon={CircleCheck} title="There are no mistakes" />;
  return (
    <ul className="scrolls mistake-list">
      {checked.mistakes.map((mistake) => (
        <li key={mistake.text}>
          <button type="button" onClick={() => select(mistake.node)}>
            <strong className="clip">{mistake.node ?? "Script"}</strong>
            <MistakeText mistake={mistake} />
            <span className="quiet nowrap small">{mistake.line > 0 && `line ${mistake.line}`}</span>
          </button>
        </li>
      ))}
    </ul>
  );
}

function NodePreview({ node, side, tabs }: { node: string; side: string; tabs: ReactNode }) {
  const { request: latest, checked } = useBench();
  const [request, settled] = useSettled(latest);
  // The check goes first, since the graph and the forms wait for it.
  const options = { enabled: checked?.text === request.text, placeholderData: keepPreviousData, gcTime: 0, staleTime: Infinity };
  const { data, error, isFetching, isPlaceholderData, refetch } = api.useQuery("post", "/api/scripts/preview", { body: { ...request, node, side } }, options);
  const blockers = problemOf(error)?.diagnostics?.filter(({ warning }) => !warning);
  const stale = isFetching || isPlaceholderData || !settled;
  return (
    <>
      <header>
        {tabs}
        {data && !error && <Summary preview={data} />}
      </header>
      <div className="scrolls preview" aria-busy={stale}>
        {blockers?.[0] ? (
          <div className="padded">
            <Callout title={`No preview until ${[...new Set(blockers.map((each) => each.node ?? "the script"))].join(", ")} can run`}><Rooted text={capitalized(blockers[0].message)} /></Callout>
          </div>
        ) : error ? <div className="padded"><Failure error={error} title="The preview failed" retry={() => refetch()} /></div>
          : data ? <PreviewBody node={node} preview={data} /> : <Skeleton />}
      </div>
    </>
  );
}

function Summary({ preview: { sampled, page, counts, file, input } }: { preview: Preview }) {
  const rows = plural(file ? counts.written : page?.total ?? 0, "row");
  const sources = sampled.map(({ node, rows }) => `the first ${plural(rows, "row")} of ${node}`).join(" and ");
  return (
    <p className="grow row" role="status">
      <Badge tone={sources ? "warn" : "plain"}>{sources ? "Sample" : "Whole input"}</Badge>
      <span className="quiet small">
        {rows}{input && " going in"}{page && page.total > page.rows.length && `, the first ${count(page.rows.length)} shown`}
        {Boolean(counts.unmatched) && `; ${count(counts.unmatched ?? 0)} unmatched`}.
        {sources && ` Made from ${sources}, so totals, matches and checks will differ in a run.`}
      </span>
    </p>
  );
}

function PreviewBody({ node, preview: { page, file, checks, notes, skipped } }: { node: string; preview: Preview }) {
  if (skipped) return <div className="padded"><Callout title="The node would be skipped">{skipped}</Callout></div>;
  return (
    <>
      {Boolean(file ?? checks.length + notes.length) && (
        <ul className="remarks small">
          {file && <li>A run writes <code><Rooted text={file.destination} /></code>{file.others > 0 && ` and ${plural(file.others, "more file")}`}. The preview wrote nothing.</li>}
          {checks.map(({ name, passed, message }, index) => (
            <li key={index} className="mistake" data-tone={passed ? "good" : "warn"}>
              {passed ? <CircleCheck aria-label="Passed" /> : <CircleX aria-label="Not passed" />}<span>{name} <span className="quiet">{message}</span></span>
            </li>
          ))}
          {notes.map((note) => <li key={note} className="quiet"><Rooted text={note} /></li>)}
        </ul>
      )}
      {file?.text && <Listing label={`Start of the file of ${node}`} text={file.text} />}
      {page && <RowGrid label={`Rows of ${node}`} columns={page.columns} rows={page.rows} />}
    </>
  );
}
