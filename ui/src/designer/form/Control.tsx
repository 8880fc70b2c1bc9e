/** The forms. They are made from a kind's declaration alone: nothing here names a kind. */
import { ArrowUp, ChevronDown, ChevronUp, Ellipsis, Plus, X } from "lucide-react";
import { useId, useRef, useState } from "react";
import { flushSync } from "react-dom";
import type { KeyForm } from "../../api/schema";
import { Button } from "../../components/Button";
import { plural } from "../../text/format";
import { useBench } from "../context";
import { addItem, emptyValue, freeName, itemSlots, kept, keySlots, shapeOf, type Slot, without } from "../script/slot";
import { suggest } from "../script/suggest";
import { moveUp, renameKey } from "../text/edit";
import { listValue, objectValue, stringValue } from "../text/tree";
import { Mistakes } from "./Mistakes";
import { type ControlProps, Scalar } from "./Scalar";
import { NameBox } from "./TextBox";
import { useMistakes } from "./useMistakes";

/** parts names the keys that the script format gives every kind. */
const parts: Record<string, string | undefined> = { r: "Reads", l: "Looks up", p: "Does", w: "Writes" };
const under = (label: string, key: string | number) => (label ? `${label}.${key}` : String(key));

function Control(props: ControlProps & { compact?: boolean }) {
  const { slot } = props;
  const { shape } = shapeOf(slot);
  if (slot.value?.kind === "alias") return <p className="quiet small"><code>{slot.value.text}</code> is shared with another place. Change it in the text.</p>;
  if (shape === "struct") return <Struct {...props} />;
  return (
    <>
      {shape === "list" || shape === "map" ? <Collection {...props} /> : <Scalar {...props} />}
      {slot.form.shape === "any" && (slot.form.key !== "" || !slot.form.holds) && !slot.value?.text && !slot.value?.members.length && <ShapeChoice {...props} />}
    </>
  );
}

/** ShapeChoice serves a key whose declaration allows anything, while it is empty. */
function ShapeChoice({ slot, label }: ControlProps) {
  const { draft } = useBench();
  const shapes = { any: stringValue(""), list: listValue([]), map: objectValue() };
  return (
    <select className="shape" aria-label={`Shape of ${label}`} value={shapeOf(slot).shape} onChange={({ target }) => draft.change(() => slot.set(shapes[target.value as "any"]))}>
      <option value="any">One value</option>
      <option value="list">A list</option>
      <option value="map">Pairs</option>
    </select>
  );
}

/** isUsual picks the optional keys that are shown before they are set: those that take tables, columns, expressions or a choice. */
function isUsual({ holds, choices, item, short, shape }: KeyForm): boolean {
  if (short && shape === "list") return false;
  return holds !== undefined || choices !== undefined || (item?.keys?.some((key) => key.short && key.holds !== undefined) ?? false);
}

interface KeysProps {
  slots: Slot[];
  label: string;
  /** usual says which keys to show while they are not set. */
  usual?: (form: KeyForm) => boolean;
  startsOpen?: boolean;
}

/** Keys shows the keys that are set, required or usual, and the rest on request. */
export function Keys({ slots, label, usual = isUsual, startsOpen = false }: KeysProps) {
  const [open, setOpen] = useState(startsOpen);
  // A field that is emptied must not vanish under the caret.
  const [visited, setVisited] = useState<string[]>([]);
  const offered = slots.filter(({ form, value }) => value !== undefined || form.shape !== "ignored");
  const main = offered.filter(({ form, value }) => value !== undefined || form.required === true || usual(form) || (!open && visited.includes(form.key)));
  return (
    <div className="keys">
      {(open ? offered : main).map((slot) => (
        <Key key={slot.form.key} slot={slot} label={under(label, slot.form.key)} onFocus={() => setVisited((old) => [...new Set([...old, slot.form.key])])} />
      ))}
      {offered.length > main.length && (
        <Button className="bare small" icon={open ? ChevronUp : ChevronDown} aria-expanded={open} onClick={() => { setOpen(!open); setVisited([]); }}>
          {open ? "Fewer settings" : plural(offered.length - main.length, "more setting")}{label && <span className="unseen"> of {label}</span>}
        </Button>
      )}
    </div>
  );
}

function Key({ slot: given, label, onFocus }: { slot: Slot; label: string; onFocus: () => void }) {
  const { selected } = useBench();
  const id = useId();
  // Without the key that implies its kind, the node would become another.
  const slot = selected?.kind?.implied_by.some((keys) => keys.join(".") === label) ? kept(given) : given;
  const { key, doc, required } = slot.form;
  const grouped = ["struct", "list", "map"].includes(shapeOf(slot).shape);
  const part = selected && label === key ? parts[key] : undefined;
  const name = <>{part && `${part} `}<code>{key}</code>{required && !part && <span className="quiet small"> required</span>}</>;
  return (
    <div className={part ? "setting part" : "setting"} role={grouped ? "group" : undefined} aria-label={grouped ? label : undefined} onFocus={onFocus}>
      {part ? <h3>{name}</h3> : grouped ? <span className="name">{name}</span> : <label className="name" htmlFor={id}>{name}</label>}
      {doc && <p id={`${id}help`} className="quiet small">{doc}</p>}
      <Control slot={slot} label={label} id={grouped ? undefined : id} helpId={doc && `${id}help`} />
    </div>
  );
}

/** Struct shows an object's keys. A compact one is a single field for as long as its value is in the short form. */
function Struct({ slot, label, compact }: ControlProps & { compact?: boolean }) {
  const mistakes = useMistakes(slot);
  const [expanded, setExpanded] = useState(false);
  const slots = keySlots(slot);
  const isObject = slot.value?.kind === "object";
  const bare = isObject ? undefined : slots.find(({ form, value }) => form.short && (value ?? !slot.value));
  if (compact && bare && !expanded) {
    return (
      <div className="beside">
        <div className="grow"><Control slot={bare} label={label} /></div>
        <Button className="bare small" icon={Ellipsis} aria-label={`More settings of ${label}`} title="More settings" onClick={() => setExpanded(true)} />
      </div>
    );
  }
  return (
    <div className="struct">
      {isObject && <Mistakes mistakes={mistakes} />}
      <Keys slots={slots} label={label} usual={compact ? () => false : undefined} startsOpen={expanded} />
    </div>
  );
}

function Collection({ slot, label }: ControlProps) {
  const { draft, knowledge } = useBench();
  const frame = useRef<HTMLDivElement>(null);
  const mistakes = useMistakes(slot);
  const form = shapeOf(slot);
  const items = itemSlots(slot);
  const names = form.shape === "map" ? items.map(({ path }) => String(path.at(-1))) : undefined;

  function add() {
    flushSync(() => draft.change(() => addItem(slot, emptyValue(form.item ?? form), names && freeName("name", names))));
    const first = frame.current?.querySelector<HTMLElement>(":scope > ol > li:last-child :is(textarea, select)");
    first?.focus();
    if (first instanceof HTMLTextAreaElement) first.select();
  }
  const rename = (item: Slot, name: string) => draft.change(() => {
    if (names?.includes(name)) throw new Error(`${label} has ${name} already.`);
    return renameKey(item.document, item.path, name);
  });
  function drop(item: Slot) {
    draft.change(() => without(slot, item.path));
    frame.current?.querySelector<HTMLElement>(":scope > button")?.focus();
  }

  return (
    <div className="collection" ref={frame}>
      {items[0]?.path !== slot.path && slot.value && <Mistakes mistakes={mistakes} />}
      {items.length > 0 && (
        <ol>
          {items.map((item, index) => {
            const name = names?.[index];
            const itemLabel = under(label, name ?? index + 1);
            return (
              <li key={index} className={item.value?.members.length ? "tall" : undefined}>
                {name !== undefined && (
                  <NameBox
                    label={`Name of ${itemLabel}`} value={name} onRename={(next) => rename(item, next)}
                    suggest={form.holds === "column" ? (before) => suggest(knowledge, form, slot.path, before) : undefined}
                  />
                )}
                <div className="item"><Control slot={item} label={itemLabel} compact /></div>
                <span className="tools">
                  {index > 0 && <Button className="bare small" icon={ArrowUp} aria-label={`Move ${itemLabel} up`} title="Move up" onClick={() => draft.change(() => moveUp(item.document, item.path))} />}
                  <Button className="bare small" icon={X} aria-label={`Remove ${itemLabel}`} title="Remove" onClick={() => drop(item)} />
                </span>
              </li>
            );
          })}
        </ol>
      )}
      <Button className="small" icon={Plus} aria-label={`Add to ${label}`} onClick={add}>Add</Button>
    </div>
  );
}
