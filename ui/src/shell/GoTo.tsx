import { Search } from "lucide-react";
import { type KeyboardEvent as ReactKeyboardEvent, useState } from "react";
import { useNavigate } from "react-router";
import { Button } from "../components/Button";
import { Dialog } from "../components/Dialog";
import { useKeyDown } from "../components/useKeyDown";
import { usePlaces } from "./places";

const mostShown = 10;

/** GoTo reaches any keyspace, recent run or node from the keyboard. */
export function GoTo() {
  const [open, setOpen] = useState(false);
  useKeyDown((event) => {
    const [target] = event.composedPath();
    const typing = target instanceof Element && target.matches("input, textarea, select, [contenteditable]");
    if ((event.key === "k" && (event.ctrlKey || event.metaKey)) || (event.key === "/" && !typing)) {
      event.preventDefault();
      setOpen(true);
    }
  });
  const close = () => setOpen(false);
  return (
    <>
      <Button className="go-to" icon={Search} aria-keyshortcuts="/ Control+K" onClick={() => setOpen(true)}>
        <span className="grow">Go to…</span>
        <kbd aria-hidden>/</kbd>
      </Button>
      {open && <Dialog label="Go to" onClose={close}><Finder onDone={close} /></Dialog>}
    </>
  );
}

function Finder({ onDone }: { onDone: () => void }) {
  const [text, setText] = useState("");
  const [chosen, setChosen] = useState(0);
  const navigate = useNavigate();
  const words = text.toLowerCase().split(" ");
  const found = usePlaces().filter(({ label, kind }) => words.every((word) => `${label} ${kind}`.toLowerCase().includes(word))).slice(0, mostShown);

  const go = (to: string) => {
    onDone();
    void navigate(to);
  };
  const onKeyDown = (event: ReactKeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const place = found[chosen];
    if (step && place) setChosen((chosen + step + found.length) % found.length);
    else if (event.key === "Enter" && place) go(place.to);
    else return;
    event.preventDefault();
  };
  return (
    <div className="finder">
      <input
        role="combobox" aria-label="Go to" aria-expanded aria-controls="places" aria-activedescendant={found[chosen] && `place${chosen}`}
        placeholder="A keyspace, run, node or page" value={text} onKeyDown={onKeyDown}
        onChange={(event) => {
          setText(event.target.value);
          setChosen(0);
        }}
      />
      <ul id="places" role="listbox" aria-label="Places">
        {found.map(({ label, kind, to }, index) => (
          <li key={to} id={`place${index}`} role="option" className="row" aria-selected={index === chosen} onClick={() => go(to)}>
            <span className="grow clip">{label}</span>
            <span className="quiet small">{kind}</span>
          </li>
        ))}
      </ul>
      {found.length === 0 && <p className="padded quiet">Nothing has that name.</p>}
    </div>
  );
}
