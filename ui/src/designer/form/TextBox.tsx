import { type KeyboardEvent, useId, useLayoutEffect, useRef, useState } from "react";
import type { Suggestion } from "../script/suggest";

const mostShown = 40;

interface Props {
  label: string;
  value: string;
  id?: string;
  describedBy?: string;
  placeholder?: string;
  invalid?: boolean;
  onChange: (text: string) => void;
  /** onDone is called on Enter, and when the focus leaves. */
  onDone?: () => void;
  suggest?: (before: string) => { replaces: number; options: Suggestion[] };
}

/** TextBox grows with its text, and offers completions: the arrows choose one, Enter takes it, and Ctrl-Space asks for them. */
export function TextBox({ label, value, id, describedBy, placeholder, invalid, onChange, onDone, suggest }: Props) {
  const box = useRef<HTMLTextAreaElement>(null);
  const caretAfterChange = useRef<number>(undefined);
  const list = useId();
  // The list is open while there is a caret.
  const [{ caret, active }, setOffer] = useState<{ caret?: number; active: number }>({ active: -1 });
  const { replaces = 0, options: all = [] } = caret === undefined ? {} : suggest?.(value.slice(0, caret)) ?? {};
  const typed = value.slice((caret ?? 0) - replaces, caret);
  const options = all.length === 1 && all[0]?.label === typed ? [] : all.slice(0, mostShown);
  const close = () => setOffer({ active: -1 });

  useLayoutEffect(() => {
    if (caretAfterChange.current !== undefined) box.current?.setSelectionRange(caretAfterChange.current, caretAfterChange.current);
    caretAfterChange.current = undefined;
  }, [value]);

  const open = options.length > 0;
  useLayoutEffect(() => {
    if (open) document.getElementById(list)?.scrollIntoView({ block: "nearest" });
  }, [open, list]);

  function take({ label }: Suggestion) {
    const start = (caret ?? 0) - replaces;
    caretAfterChange.current = start + label.length;
    onChange(value.slice(0, start) + label + value.slice(caret).replace(/^[\p{L}\d_]*/u, ""));
    close();
  }

  function onKeyDown(event: KeyboardEvent<HTMLTextAreaElement>) {
    const step = event.key === "ArrowDown" ? 1 : event.key === "ArrowUp" ? -1 : 0;
    const chosen = options[active];
    if (step !== 0 && options.length > 0) setOffer({ caret, active: (Math.max(active, step < 0 ? 0 : -1) + step + options.length) % options.length });
    else if (event.key === " " && event.ctrlKey) setOffer({ caret: event.currentTarget.selectionStart, active: 0 });
    else if (event.key === "Escape" && options.length > 0) close();
    else if (event.key === "Enter" && chosen) take(chosen);
    else if (event.key === "Enter" && !event.shiftKey) {
      close();
      onDone?.();
    } else {
      if (/^(Arrow|Home|End)/.test(event.key)) close();
      return;
    }
    event.preventDefault();
    event.stopPropagation();
  }

  return (
    <div className="text-box">
      <textarea
        ref={box} id={id} rows={1} className="mono" value={value} placeholder={placeholder} spellCheck={false} autoComplete="off" autoCapitalize="off"
        aria-label={label} aria-describedby={describedBy} aria-invalid={invalid} aria-autocomplete={suggest && "list"}
        aria-controls={options.length > 0 ? list : undefined} aria-activedescendant={options[active] && `${list}${active}`}
        onKeyDown={onKeyDown}
        onFocus={() => value === "" && setOffer({ caret: 0, active: -1 })}
        onBlur={() => {
          close();
          onDone?.();
        }}
        onChange={({ target }) => {
          onChange(target.value);
          // After an operator or a space, anything might follow, so nothing is offered unasked.
          setOffer({ caret: /(^|[\p{L}\d_./])$/u.test(target.value.slice(0, target.selectionStart)) ? target.selectionStart : undefined, active: -1 });
        }}
      />
      {options.length > 0 && (
        <ul id={list} role="listbox" aria-label="Suggestions" tabIndex={-1} onMouseDown={(event) => event.preventDefault()}>
          {options.map((option, index) => (
            <li
              key={option.label} id={`${list}${index}`} role="option" aria-selected={index === active} title={option.info} onClick={() => take(option)}
              ref={index === active ? (item) => item?.scrollIntoView({ block: "nearest" }) : undefined}
            >
              <span className="mono">{option.label}</span> <span className="quiet small clip">{option.detail}</span>
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}

/** NameBox holds a name until it is complete, since a name that is half typed may clash with another. */
export function NameBox({ onRename, ...props }: Omit<Props, "onChange" | "onDone"> & { onRename: (name: string) => void }) {
  const [typed, setTyped] = useState<string>();
  const onDone = () => {
    if (typed !== undefined && typed.trim() !== "" && typed.trim() !== props.value) onRename(typed.trim());
    setTyped(undefined);
  };
  return <TextBox {...props} value={typed ?? props.value} onChange={setTyped} onDone={onDone} />;
}
