import { keepPreviousData } from "@tanstack/react-query";
import { api } from "../../api/client";
import type { Diagnostic, ScriptRequest } from "../../api/schema";
import { Callout } from "../../components/Callout";
import { Failure } from "../../components/Loaded";
import { useSettled } from "../../components/useSettled";
import { plural } from "../../text/format";

/** useValidation has the server check a script whenever the typing pauses. */
export function useValidation(request: ScriptRequest, enabled: boolean) {
  const [body, settled] = useSettled(request);
  return api.useQuery("post", "/api/scripts/validate", { body }, { enabled: enabled && settled, placeholderData: keepPreviousData });
}

interface Props {
  validation: ReturnType<typeof useValidation>;
  missing: string[];
  /** declarations are the mistakes that show before any value is given. */
  declarations: Diagnostic[];
}

export function Verdict({ validation: { data, error }, missing, declarations }: Props) {
  if (declarations.some(({ warning }) => !warning)) return <Diagnostics diagnostics={declarations} />;
  if (missing.length > 0) return <Callout>Fill in {missing.join(", ")}, and the script will be checked.</Callout>;
  if (error) return <Failure error={error} title="The script could not be checked" />;
  if (!data) return <Callout>Checking the script…</Callout>;
  return (
    <>
      <Diagnostics diagnostics={data.diagnostics} />
      {data.valid && <Callout tone="good">The script is valid, and has {plural(data.graph?.nodes.length ?? 0, "node")}.</Callout>}
    </>
  );
}

function Diagnostics({ diagnostics }: { diagnostics: Diagnostic[] }) {
  return diagnostics.map(({ text, warning }) => <Callout key={text} tone={warning ? "warn" : "bad"}><pre>{text}</pre></Callout>);
}
