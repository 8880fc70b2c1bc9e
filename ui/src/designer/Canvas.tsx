import { Panel, useNodes, useReactFlow, useViewportStore } from "@xyflow/react";
import { CircleAlert, Hand, TriangleAlert, Workflow } from "lucide-react";
import { createContext, type KeyboardEvent, memo, type MouseEvent, type PointerEvent, use, useEffect, useEffectEvent, useMemo, useRef, useState } from "react";
import { flushSync } from "react-dom";
import type { Graph, GraphNode } from "../api/schema";
import { Empty } from "../components/Empty";
import { fit, GraphCanvas } from "../graph/GraphCanvas";
import { kindName } from "../graph/kindName";
import { plural } from "../text/format";
import { useBench } from "./context";
import { connect, type Port, portsOf, removeNode } from "./script/nodes";

/** Looks is what the boxes show. It changes with the server's verdict, and not with each keystroke. */
interface Looks {
  /** focal is the one box in the tab order. The arrows lead to the others. */
  focal?: string;
  selected?: string;
  columns: Map<string, number>;
  faults: Map<string | undefined, { errors: number; warnings: number }>;
  /** targets has the ports that can take the table which is being connected. */
  targets?: Map<string, Port[]>;
}

const LooksContext = createContext<Looks>({ columns: new Map(), faults: new Map() });

/** lineage is a node and its ancestors, none of which can read it. */
function lineage({ edges }: Graph, name: string): Set<string> {
  const found = new Set([name]);
  for (const child of found) for (const { from, to } of edges) if (to === child) found.add(from);
  return found;
}

function neighbour({ nodes, edges }: Graph, name: string, key: string): string | undefined {
  const index = nodes.findIndex((node) => node.name === name);
  return {
    ArrowLeft: edges.find(({ to }) => to === name)?.from, ArrowRight: edges.find(({ from }) => from === name)?.to,
    ArrowUp: nodes[index - 1]?.name, ArrowDown: nodes[index + 1]?.name,
  }[key];
}

/** partAt says which node, and which of its ports, an element belongs to. */
function partAt(target: EventTarget | null) {
  const element = target instanceof Element ? target : undefined;
  return {
    name: element?.closest<HTMLElement>("[data-node]")?.dataset.node,
    port: element?.closest<HTMLElement>("[data-port]")?.dataset.port,
    outlet: Boolean(element?.closest(".outlet")),
  };
}

/** Canvas draws the graph. The boxes only show: their events all come here. */
export function Canvas() {
  const { checked, script, nodes, selected, select, draft } = useBench();
  const frame = useRef<HTMLDivElement>(null);
  const [source, setSource] = useState<GraphNode>();
  const [thread, setThread] = useState<{ x1: number; y1: number; x2: number; y2: number }>();
  const { graph, nodes: outlines } = checked?.outline ?? {};
  const [name, { kinds }] = [selected?.name, script.catalogue];

  const looks = useMemo((): Looks => {
    const faults: Looks["faults"] = new Map();
    for (const { node, warning } of checked?.mistakes ?? []) {
      const { errors = 0, warnings = 0 } = faults.get(node) ?? {};
      faults.set(node, warning ? { errors, warnings: warnings + 1 } : { errors: errors + 1, warnings });
    }
    const barred = source && graph && lineage(graph, source.name);
    const ports = (node: GraphNode) => portsOf(kinds.find((kind) => kind.name === node.kind)?.keys);
    return {
      selected: name, faults, focal: name ?? graph?.nodes[0]?.name, columns: new Map(outlines?.map((node) => [node.name, node.columns.length])),
      targets: barred && new Map(graph.nodes.filter((node) => !barred.has(node.name)).map((node) => [node.name, ports(node)])),
    };
  }, [checked, graph, outlines, kinds, name, source]);

  if (!graph?.nodes.length) {
    return <div className="card graph blank">{checked && <Empty icon={Workflow} title="The script has no nodes yet">Add a file, and then the steps that follow it.</Empty>}</div>;
  }

  const focus = (selector: string) => frame.current?.querySelector<HTMLElement>(selector)?.focus({ preventScroll: true });
  const focusBox = (name: string) => focus(`[data-node="${CSS.escape(name)}"] .graph-box`);
  const begin = (name?: string) => setSource(graph.nodes.find((node) => node.name === name && node.table));

  function finish(target: string | undefined, port?: string) {
    const node = nodes.find(({ name }) => name === target && looks.targets?.get(name)?.length);
    const table = source?.table;
    if (node && table && draft.change(() => connect(node, table, port))) select(node.name);
    setSource(undefined);
    focusBox(node?.name ?? source?.name ?? "");
  }

  function onClick({ target, detail }: MouseEvent) {
    const { name, port, outlet } = partAt(target);
    if (outlet && detail === 0) beginByKey(name);
    else if (outlet || (target as Element).closest(".react-flow__panel")) return;
    else if (source) finish(name, port);
    else if (name !== undefined || (target as Element).matches(".react-flow__pane")) select(name);
  }

  function beginByKey(name?: string) {
    flushSync(() => begin(name));
    focus(".inlet");
  }

  function onKeyDown(event: KeyboardEvent) {
    const { name, port } = partAt(event.target);
    const next = name && port === undefined ? neighbour(graph ?? { nodes: [], edges: [] }, name, event.key) : undefined;
    const node = nodes.find((node) => node.name === name);
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Escape" && source) finish(undefined);
    else if (event.key === "Escape") select();
    else if (next) {
      if (!source) select(next);
      focusBox(next);
    } else if (source || !node) return;
    else if (event.key === "c") beginByKey(name);
    else if (event.key === "Enter" && node === selected && !partAt(event.target).outlet) document.querySelector<HTMLElement>(".inspector")?.focus();
    else if (event.key === "Delete" || event.key === "Backspace") {
      const heir = ["ArrowLeft", "ArrowUp", "ArrowDown"].map((key) => graph && neighbour(graph, node.name, key)).find(Boolean);
      if (draft.change(() => removeNode(node))) select(heir);
      focusBox(heir ?? "");
    } else return;
    event.preventDefault();
  }

  const pointer = {
    onPointerDown({ target, clientX: x, clientY: y }: PointerEvent) {
      const { name, outlet } = partAt(target);
      if (!outlet) return;
      begin(name);
      setThread({ x1: x, y1: y, x2: x, y2: y });
    },
    onPointerMove: ({ clientX: x2, clientY: y2 }: PointerEvent) => thread && setThread({ ...thread, x2, y2 }),
    onPointerLeave: () => setThread(undefined),
    // A press that ends where it began leaves the ports open for a second press.
    onPointerUp({ clientX, clientY }: PointerEvent) {
      const { name, port } = partAt(document.elementFromPoint(clientX, clientY));
      if (thread && name !== source?.name) finish(name, port);
      setThread(undefined);
    },
  };

  return (
    <div className="canvas" ref={frame} onClick={onClick} onKeyDown={onKeyDown} {...pointer}>
      <LooksContext value={looks}>
        <GraphCanvas graph={graph} Box={Box}>
          <Follow name={name} nodes={graph.nodes.length} />
          <Panel position="top-left" className="canvas-help small" role="status">
            {source ? `Choose the node that is to read ${source.name}. Escape cancels.` : selected && "Drag a node's dot, or press C, to connect it. Arrows move, Delete removes."}
          </Panel>
        </GraphCanvas>
      </LooksContext>
      {thread && <svg className="thread" aria-hidden><line {...thread} /></svg>}
    </div>
  );
}

/** mostFitted is the most nodes that can be read when all are in view. */
const mostFitted = 12;

/** Follow keeps a small graph whole in view as it changes, and the selected node of a large one. */
function Follow({ name, nodes }: { name?: string; nodes: number }) {
  const flow = useReactFlow();
  const [width, height] = [useViewportStore((state) => state.width), useViewportStore((state) => state.height)];
  const placed = useNodes();
  const arrange = useEffectEvent(() => nodes <= mostFitted && void flow.fitView(fit));
  useEffect(() => void arrange(), [placed, width, height]);
  const reveal = useEffectEvent(() => {
    const node = placed.find(({ id }) => id === name);
    if (!node) return;
    const { x, y, zoom } = flow.getViewport();
    const centre = { x: node.position.x + (node.width ?? 0) / 2, y: node.position.y + (node.height ?? 0) / 2 };
    const [left, top] = [centre.x * zoom + x, centre.y * zoom + y];
    const hidden = left < 0 || left > width || top < 0 || top > height;
    if (nodes > mostFitted && (hidden || zoom < 0.5)) void flow.setCenter(centre.x, centre.y, { zoom: Math.max(zoom, 0.8) });
  });
  useEffect(() => reveal(), [name, placed]);
  return null;
}

function Box({ node }: { node: GraphNode }) {
  const { selected, focal, columns, faults, targets } = use(LooksContext);
  const { name } = node;
  return <Face {...node} {...faults.get(name)} count={columns.get(name)} selected={name === selected} focal={name === focal} ports={targets?.get(name)} />;
}

type FaceProps = GraphNode & { errors?: number; warnings?: number; count?: number; selected: boolean; focal: boolean; ports?: Port[] };

/** Face is drawn again only if it has changed, as few of a large graph's have. */
const Face = memo(function Face({ name, kind, table, manual, description, errors = 0, warnings = 0, count = 0, selected, focal, ports }: FaceProps) {
  return (
    <div className="design-node nopan" data-node={name}>
      <button type="button" className="graph-box" data-tone={errors ? "bad" : warnings ? "warn" : "plain"} aria-pressed={selected} tabIndex={focal ? 0 : -1} title={description}>
        <span className="row"><strong className="grow clip">{name}</strong>{manual && <Hand aria-label="Waits for approval" />}</span>
        <span className="row">
          <span className="kind grow clip">{kindName(kind)}</span>
          {errors > 0 && <span className="row toned nowrap"><CircleAlert />{plural(errors, "mistake")}</span>}
          {errors === 0 && warnings > 0 && <span className="row toned nowrap"><TriangleAlert />{plural(warnings, "warning")}</span>}
          {errors + warnings === 0 && count > 0 && <span className="columns nowrap">{plural(count, "column")}</span>}
        </span>
      </button>
      {table && <button type="button" className="outlet" aria-label={`Connect ${name}`} title="Connect" tabIndex={selected ? 0 : -1} />}
      {ports && (
        <span className="inlets">
          {ports.map(({ label }) => <button key={label} type="button" className="inlet" data-port={label} aria-label={`Connect to ${name} as ${label}`}>{label}</button>)}
        </span>
      )}
    </div>
  );
});
