import { type ReactNode, useId } from "react";

interface Props {
  title: ReactNode;
  note?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Card({ title, note, actions, children }: Props) {
  const id = useId();
  return (
    <section className="card" aria-labelledby={id}>
      <header>
        <h2 id={id} className="row wrap">{title}</h2>
        <span className="grow quiet">{note}</span>
        {actions}
      </header>
      {children}
    </section>
  );
}
