import { CircleAlert, CircleCheck, Info, type LucideIcon, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { Tone } from "./Badge";

const icons: Partial<Record<Tone, LucideIcon>> = { bad: CircleAlert, warn: TriangleAlert, good: CircleCheck };

interface Props {
  tone?: Tone;
  title?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

export function Callout({ tone = "plain", title, actions, children }: Props) {
  const Icon = icons[tone] ?? Info;
  return (
    <div className="callout" data-tone={tone} role={tone === "bad" ? "alert" : "status"}>
      <Icon />
      <div className="grow">
        {title && <strong>{title}</strong>}
        <div>{children}</div>
      </div>
      {actions && <div className="row">{actions}</div>}
    </div>
  );
}
