import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { refresh } from "../api/client";
import { Button, type ButtonProps } from "./Button";
import { Dialog } from "./Dialog";
import { Field } from "./Field";
import { Failure } from "./Loaded";

interface FormProps {
  title: string;
  /** verb labels the button that does it. */
  verb: string;
  /** remark asks for a line for the audit trail. */
  remark?: "comment" | "reason";
  /** failure heads the reason why it could not be done. */
  failure?: string;
  disabled?: boolean;
  perform: (remark: string) => Promise<unknown>;
  children?: ReactNode;
}

/** ConfirmationForm asks before doing something, and stays open to show a failure. */
export function ConfirmationForm({ title, verb, remark, failure = "Nothing was changed", disabled, perform, children }: FormProps) {
  const [text, setText] = useState("");
  const action = useMutation({ mutationFn: perform, onSettled: () => void refresh() });
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        const dialog = event.currentTarget.closest("dialog");
        action.mutate(text.trim(), { onSuccess: () => dialog?.close() });
      }}
    >
      <h2>{title}</h2>
      {children}
      {remark && (
        <Field label={remark === "reason" ? "Reason" : "Comment"} help={`${remark === "reason" ? "Required" : "Optional"}. It is kept in the audit trail.`}>
          {(control) => <input {...control} required={remark === "reason"} value={text} onChange={(event) => setText(event.target.value)} />}
        </Field>
      )}
      {action.error && <Failure error={action.error} title={failure} />}
      <footer>
        <Button onClick={(event) => event.currentTarget.closest("dialog")?.close()}>Cancel</Button>
        <Button type="submit" className="primary" disabled={action.isPending || disabled}>{verb}</Button>
      </footer>
    </form>
  );
}

export type Opener = ButtonProps & { label: string };

/** DialogButton opens a dialog, whose content exists only while it is open. */
export function DialogButton({ button: { label, ...button }, children }: { button: Opener; children: ReactNode }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button needs="operator" {...button} onClick={() => setOpen(true)}>{label}</Button>
      {open && <Dialog label={button["aria-label"] ?? label} onClose={() => setOpen(false)}>{children}</Dialog>}
    </>
  );
}

/** Action is a button that changes something once the user confirms. By default it needs an operator. */
export function Action({ button, ...form }: FormProps & { button: Opener }) {
  return (
    <DialogButton button={button}>
      <ConfirmationForm {...form} />
    </DialogButton>
  );
}
