import { Compass } from "lucide-react";
import { Link, useRouteError } from "react-router";
import { Callout } from "../components/Callout";
import { Empty } from "../components/Empty";
import { Page } from "../components/Page";

export function NotFound() {
  return (
    <Page title="Not found">
      <div className="card">
        <Empty icon={Compass} title="There is no page at this address">
          <Link className="button" to="/">Go home</Link>
        </Empty>
      </div>
    </Page>
  );
}

/** Crash stands in for a view that threw, most often because an upgrade has replaced its files. */
export function Crash() {
  return (
    <Page title="This page could not be shown">
      <Callout tone="bad" actions={<button className="button" onClick={() => location.reload()}>Reload</button>}>
        <p>If the server was upgraded, reloading will help.</p>
        <pre>{String(useRouteError())}</pre>
      </Callout>
    </Page>
  );
}
