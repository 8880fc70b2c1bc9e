import { ArrowLeft, Plus } from "lucide-react";
import { useRef, useState } from "react";
import { Button } from "../components/Button";
import { plural } from "../text/format";
import type { ChartProps } from "./drawings";
import { Figure } from "./Figure";
import { Model } from "./Model";
import { type Cells, chance, numberOf, rounded } from "./records";

/** levels is how many are drawn at once. A tree may have thousands of nodes. */
const levels = 4;
const box = { width: 186, height: 56, across: 222, down: 62 };

interface Placed {
  node: Cells;
  x: number;
  y: number;
  children: Placed[];
  /** more says that its children are not drawn. */
  more: boolean;
}

/** layOut gives each drawn leaf a line of its own, and puts a parent midway between its children. */
function layOut(root: Cells, nodes: Cells[]): Placed[] {
  const placed: Placed[] = [];
  let lines = 0;
  const place = (node: Cells, level: number): Placed => {
    const below = nodes.filter(({ parent }) => parent === node.node);
    const own: Placed = { node, x: level * box.across, y: 0, children: [], more: below.length > 0 && level === levels - 1 };
    placed.push(own);
    if (!own.more) own.children = below.map((child) => place(child, level + 1));
    own.y = own.children.length ? own.children.reduce((sum, { y }) => sum + y, 0) / own.children.length : box.down * lines++;
    return own;
  };
  place(root, 0);
  return placed;
}

export default function Tree({ table }: ChartProps) {
  return <Model table={table} parts={["node"]}>{(nodes) => <Branches nodes={nodes} />}</Model>;
}

function Branches({ nodes }: { nodes: Cells[] }) {
  const [trail, setTrail] = useState<Cells[]>([]);
  const frame = useRef<HTMLDivElement>(null);
  const follow = (next: Cells[]) => {
    setTrail(next);
    frame.current?.focus(); // The button that was pressed is about to go.
  };
  const top = nodes.find(({ parent }) => parent === null);
  if (!top) return <p className="padded quiet">This table has no tree.</p>;
  const placed = layOut(trail.at(-1) ?? top, nodes);
  const [width, height] = [Math.max(...placed.map(({ x }) => x)) + box.width + 32, Math.max(...placed.map(({ y }) => y)) + box.height];
  const columns = ["node", "parent", "condition", "rows", ...("class" in top ? ["class"] : []), "value"];
  const caption = `${plural(nodes.length, "node")}. A row goes from left to right, by the condition that it meets. A shaded box is a prediction.`;
  return (
    <Figure label="Decision tree" caption={caption} columns={columns} rows={nodes}>
      <div className="table-frame tree" tabIndex={0} ref={frame}>
        {trail.length > 0 && <Button className="small" icon={ArrowLeft} onClick={() => follow(trail.slice(0, -1))}>Back towards the root</Button>}
        <svg width={width} height={height} role="group" aria-label="Decision tree">
          {placed.flatMap((from) => from.children.map((to) => <Link key={to.node.node} from={from} to={to} share={numberOf(to.node.rows) / numberOf(placed[0]?.node.rows)} />))}
          {placed.map((each) => <Box key={each.node.node} placed={each} onOpen={() => follow([...trail, each.node])} />)}
        </svg>
      </div>
    </Figure>
  );
}

/** Link is as thick as the share of the rows that take it. */
function Link({ from, to, share }: { from: Placed; to: Placed; share: number }) {
  const [left, start, end] = [from.x + box.width, from.y + box.height / 2, to.y + box.height / 2];
  const middle = (left + to.x) / 2;
  return <path d={`M${left},${start}C${middle},${start} ${middle},${end} ${to.x},${end}`} strokeWidth={1 + 9 * share} />;
}

function Box({ placed: { node, x, y, children, more }, onOpen }: { placed: Placed; onOpen: () => void }) {
  const condition = node.parent === null ? "All rows" : node.condition ?? "";
  const prediction = typeof node.class === "string" ? `${node.class} ${chance(numberOf(node.value))}` : rounded(numberOf(node.value));
  const outcome = `${prediction} · ${plural(numberOf(node.rows), "row")}`;
  return (
    <foreignObject x={x} y={y} width={box.width + 32} height={box.height}>
      <div className="row">
        <div className="branch" data-tone={children.length || more ? undefined : "accent"} style={{ width: box.width, height: box.height }} title={`${condition}\n${outcome}`}>
          <strong>{condition}</strong>
          <span className="clip quiet">{outcome}</span>
        </div>
        {more && <Button className="small" icon={Plus} aria-label={`Follow ${condition}`} onClick={onOpen} />}
      </div>
    </foreignObject>
  );
}
