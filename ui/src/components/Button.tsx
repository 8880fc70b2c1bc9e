import { Lock, type LucideIcon } from "lucide-react";
import { type ComponentProps, useId } from "react";
import type { Role } from "../api/schema";
import { useRefusal } from "../api/session";

export interface ButtonProps extends ComponentProps<"button"> {
  icon?: LucideIcon;
  /** needs is the least role that may press it. */
  needs?: Role;
  /** refusal is any other reason why it may not be pressed. */
  refusal?: string;
}

/** Button stays in sight and in the tab order when it is forbidden, and says why. */
export function Button({ icon: Icon, needs, refusal, className = "", children, ...rest }: ButtonProps) {
  const reason = useRefusal(needs) ?? refusal;
  const id = useId();
  if (reason) {
    return (
      <span className="explained">
        <button type="button" className={`button ${className}`} aria-label={rest["aria-label"]} aria-disabled aria-describedby={id}>
          <Lock />
          {children}
        </button>
        <span role="tooltip" id={id}>{reason}</span>
      </span>
    );
  }
  return (
    <button type="button" className={`button ${className}`} {...rest}>
      {Icon && <Icon />}
      {children}
    </button>
  );
}
