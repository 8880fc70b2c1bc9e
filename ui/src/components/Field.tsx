import { type ReactNode, useId } from "react";

export interface ControlProps {
  id: string;
  "aria-describedby": string;
}

/** Field ties a label and a line of help to a control. */
export function Field({ label, help, children }: { label: ReactNode; help?: ReactNode; children: (control: ControlProps) => ReactNode }) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({ id, "aria-describedby": `${id}help` })}
      <span id={`${id}help`} className="quiet small">{help}</span>
    </div>
  );
}
