import dagre from "@dagrejs/dagre";
import type { Node } from "@xyflow/react";
import type { GraphEdge } from "../api/schema";

/** Shape is all that a layout depends on. */
export interface Shape {
  nodes: string[];
  edges: GraphEdge[];
}

/** Wires holds all the edges of each kind as one SVG path, which costs far less than an element for each. */
type Wires = Record<GraphEdge["kind"], string>;

interface Point {
  x: number;
  y: number;
}

// With the size given, nothing has to be measured before the first paint.
const size = { width: 196, height: 60 };
/** A larger graph is ranked in half the time, at the cost of a few longer edges. */
const mostRankedExactly = 60;

/** layOut places a script's nodes from left to right, and leads its edges around them. */
export function layOut({ nodes, edges }: Shape): { nodes: Node[]; wires: Wires } {
  const layout = new dagre.graphlib.Graph();
  layout.setGraph({ rankdir: "LR", nodesep: 28, ranksep: 44, edgesep: 14, ranker: nodes.length > mostRankedExactly ? "tight-tree" : "network-simplex" });
  for (const name of nodes) layout.setNode(name, { ...size });
  // Where two nodes are joined twice, the first edge is the one shown.
  const shown = [...new Map(edges.toReversed().map((edge) => [JSON.stringify([edge.from, edge.to]), edge])).values()];
  for (const { from, to, kind } of shown) layout.setEdge(from, to, { weight: kind === "reference" ? 1 : 4 });
  dagre.layout(layout);

  const centre = (name: string) => layout.node(name) as Point;
  const wires: Wires = { rows: "", lookup: "", reference: "" };
  for (const { from, to, kind } of shown) {
    const { points } = layout.edge(from, to) as { points: Point[] };
    // The inner points alternate between gaps and columns of nodes; only the columns need steering through.
    wires[kind] += route(centre(from), points.slice(1, -1).filter((_, index) => index % 2), centre(to));
  }
  const place = (name: string): Node => {
    const { x, y } = centre(name);
    return { id: name, position: { x: x - size.width / 2, y: y - size.height / 2 }, ...size, data: {} };
  };
  return { nodes: nodes.map(place), wires };
}

/** route draws an edge level through each column that it crosses, and bends it only in the gaps between. */
function route(from: Point, crossings: Point[], to: Point): string {
  const half = size.width / 2;
  let last = from;
  const bends = [...crossings, to].map((next) => {
    const middle = (last.x + next.x) / 2;
    const bend = `C${middle},${last.y} ${middle},${next.y} ${next.x - half},${next.y}`;
    last = next;
    return bend;
  });
  return `M${from.x + half},${from.y}${bends.join(`h${size.width}`)}`;
}
