import { useMutation } from "@tanstack/react-query";
import { Play, Save } from "lucide-react";
import { useEffect, useState } from "react";
import { useBlocker, useNavigate } from "react-router";
import { bodyOf, http, problemOf } from "../api/client";
import { ConfirmationForm, DialogButton } from "../components/Action";
import { Button } from "../components/Button";
import { Dialog } from "../components/Dialog";
import { Field } from "../components/Field";
import { Failure } from "../components/Loaded";
import { designerPath, refOf, runPath } from "../paths";
import { useBench } from "./context";
import { formatOf } from "./text/tree";

/** saved marks a navigation that follows a save, and so loses nothing. */
const saved = { state: "saved" };

export type Saver = ReturnType<typeof useSaver>;

/** useSaver knows the file as it was last seen, so that a save cannot replace a change that someone has made since. */
export function useSaver(script: string, opened: { text: string; version: string }, text: string) {
  const [file, setFile] = useState(opened);
  const save = async () => {
    const { version } = await bodyOf(http.POST("/api/scripts/file", { body: { script, text, version: file.version } }));
    setFile({ text, version });
  };
  return { save, file, setFile, attempt: useMutation({ mutationFn: save }), changed: text !== file.text, exists: file.version !== "" };
}

export function SaveButtons({ saver }: { saver: Saver }) {
  const { checked } = useBench();
  const { attempt } = saver;
  return (
    <>
      <DialogButton button={{ label: "Save as…", className: "bare" }}><SaveAs /></DialogButton>
      <Button icon={Save} title="Save (Ctrl-S)" onClick={() => attempt.isPending || attempt.mutate()}>Save</Button>
      <DialogButton button={{ label: "Run", icon: Play, className: "primary", refusal: checked?.outline.valid === false ? "The script has mistakes. They are listed under the graph." : undefined }}>
        <Run save={saver.save} />
      </DialogButton>
      {attempt.error && <NotSaved saver={saver} />}
      <LeaveGuard changed={saver.changed} />
    </>
  );
}

function Run({ save }: { save: () => Promise<void> }) {
  const { request, checked } = useBench();
  const navigate = useNavigate();
  const [keyspace, setKeyspace] = useState(checked?.outline.keyspace ?? "");
  async function perform() {
    await save();
    const { run } = await bodyOf(http.POST("/api/keyspaces/{keyspace}/runs", { params: { path: { keyspace } }, body: { ...request, text: undefined } }));
    await navigate(runPath(refOf(run)), saved);
  }
  return (
    <ConfirmationForm title={`Run ${request.script}`} verb="Save and run" failure="The run was not started" perform={perform}>
      <p>This saves the script, reads all of its input, and writes its outputs.</p>
      <Field label="Keyspace" help="Runs in one keyspace are compared with each other.">
        {(control) => <input {...control} required value={keyspace} onChange={({ target }) => setKeyspace(target.value)} />}
      </Field>
    </ConfirmationForm>
  );
}

function SaveAs() {
  const { request, draft: { document: { text, format } } } = useBench();
  const navigate = useNavigate();
  const [script, setScript] = useState(request.script.replace(/\.\w+$/, "_copy$&"));
  async function perform() {
    await http.POST("/api/scripts/file", { body: { script, text } });
    await navigate(designerPath(script), saved);
  }
  return (
    <ConfirmationForm title="Save under another name" verb="Save" perform={perform} disabled={formatOf(script) !== format}>
      <Field label="Name" help={`It must stay ${format.toUpperCase()}. Relative paths will start from its folder.`}>
        {(control) => <input {...control} required value={script} onChange={({ target }) => setScript(target.value)} />}
      </Field>
    </ConfirmationForm>
  );
}

function NotSaved({ saver: { attempt, setFile } }: { saver: Saver }) {
  const { request, draft } = useBench();
  async function reload() {
    const data = await bodyOf(http.GET("/api/scripts/file", { params: { query: { path: request.script } } }));
    setFile(data);
    if (data.version) draft.setText(data.text);
    attempt.reset();
  }
  const reloading = useMutation({ mutationFn: reload });
  const conflict = problemOf(attempt.error)?.status === 409;
  return (
    <Dialog label="Not saved" onClose={attempt.reset}>
      <div className="stack dialog-body">
        <h2>The script was not saved</h2>
        <Failure error={reloading.error ?? attempt.error} />
        {conflict && <p>Save yours under another name, or load the file as it is now. Undo then brings yours back.</p>}
        <footer>
          {conflict && <Button onClick={() => reloading.mutate()}>Load the file</Button>}
          <DialogButton button={{ label: "Save as…" }}><SaveAs /></DialogButton>
          <Button className="primary" onClick={attempt.reset}>Keep editing</Button>
        </footer>
      </div>
    </Dialog>
  );
}

/** LeaveGuard asks before unsaved work is lost, to a link or to the browser. */
function LeaveGuard({ changed }: { changed: boolean }) {
  const blocker = useBlocker(({ currentLocation: from, nextLocation: to, historyAction }) =>
    changed && from.pathname + from.search !== to.pathname + to.search && (to.state !== saved.state || historyAction as string === "POP"));
  useEffect(() => {
    const warn = (event: BeforeUnloadEvent) => event.preventDefault();
    if (changed) addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, [changed]);
  return blocker.state === "blocked" && (
    <Dialog label="Leave without saving?" onClose={() => blocker.reset()}>
      <div className="stack dialog-body">
        <h2>Leave without saving?</h2>
        <p>Your changes to the script will be lost.</p>
        <footer>
          <Button onClick={() => blocker.reset()}>Stay</Button>
          <Button className="danger" onClick={() => blocker.proceed()}>Leave</Button>
        </footer>
      </div>
    </Dialog>
  );
}
