import { Fragment } from "react";
import { api } from "../../api/client";
import { Card } from "../../components/Card";
import { Listing } from "../../components/Listing";
import { Loaded } from "../../components/Loaded";
import { baseName } from "../../text/format";
import { useRun } from "./useRun";

export function Script() {
  const { path } = useRun();
  const script = api.useQuery("get", "/api/keyspaces/{keyspace}/runs/{run}/script", { params: { path } });
  return (
    <Loaded query={script}>
      {({ url, text, directory, parameters, attachments }) => (
        <div className="sidebar-layout">
          <div className="stack">
            <Card title={baseName(url)} note="As it was when the run started"><Listing label="Script" text={text} /></Card>
            {attachments.map((file) => <Card key={file.url} title={baseName(file.url)}><Listing label={file.url} text={file.text} /></Card>)}
          </div>
          <div className="stack">
            <Card title="Parameters">
              {Object.keys(parameters).length === 0 ? <p className="padded quiet">None were given.</p> : (
                <dl className="pairs padded">
                  {Object.entries(parameters).map(([name, value]) => (
                    <Fragment key={name}><dt>{name}</dt><dd className="mono">{[value].flat().join(", ")}</dd></Fragment>
                  ))}
                </dl>
              )}
            </Card>
            <Card title="Source">
              <dl className="pairs padded">
                <dt>Script</dt><dd className="mono">{url}</dd>
                <dt>Paths from</dt><dd className="mono">{directory}</dd>
              </dl>
            </Card>
          </div>
        </div>
      )}
    </Loaded>
  );
}
