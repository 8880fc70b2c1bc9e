import { type ReactNode, useEffect, useRef } from "react";

/** Dialog is modal for as long as it is rendered. The browser traps the focus, and gives it back. */
export function Dialog({ label, onClose, children }: { label: string; onClose: () => void; children: ReactNode }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  return <dialog ref={dialog} aria-label={label} onClose={({ target }) => target === dialog.current && onClose()}>{children}</dialog>;
}
