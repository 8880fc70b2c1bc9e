import dagre from "@dagrejs/dagre";
import { type Edge, type Node, Position } from "@xyflow/react";
import type { Graph, GraphNode } from "../api/schema";

export type FlowNode = Node<{ node: GraphNode }>;

const size = { width: 196, height: 60 };

// With sizes and handles given, nothing has to be measured before the first paint.
const handles = [
  { type: "target" as const, position: Position.Left, x: 0, y: size.height / 2, width: 1, height: 1 },
  { type: "source" as const, position: Position.Right, x: size.width, y: size.height / 2, width: 1, height: 1 },
];

/** layOut places a script's nodes from left to right. Each edge carries the points that lead it around other nodes. */
export function layOut({ nodes, edges }: Graph): { nodes: FlowNode[]; edges: Edge<{ points: Point[] }>[] } {
  const layout = new dagre.graphlib.Graph();
  layout.setGraph({ rankdir: "LR", nodesep: 28, ranksep: 44, edgesep: 14 });
  for (const { name } of nodes) layout.setNode(name, { ...size });
  // Where two nodes are joined twice, the edge that carries rows is the one shown.
  const kinds = new Map(edges.toReversed().map((edge) => [JSON.stringify([edge.from, edge.to]), edge]));
  for (const { from, to, kind } of kinds.values()) layout.setEdge(from, to, { weight: kind === "reference" ? 1 : 4 });
  dagre.layout(layout);

  return {
    nodes: nodes.map((node) => {
      const { x, y } = layout.node(node.name) as Point;
      return { id: node.name, position: { x: x - size.width / 2, y: y - size.height / 2 }, ...size, handles, data: { node } };
    }),
    edges: [...kinds].map(([id, { from, to, kind }]) => {
      const { points } = layout.edge(from, to) as { points: Point[] };
      // The points alternate between gaps and columns of nodes; only the columns need steering through.
      return { id, source: from, target: to, className: kind, data: { points: points.slice(1, -1).filter((_, index) => index % 2) } };
    }),
  };
}

export interface Point {
  x: number;
  y: number;
}

/** route draws an edge level through each column that it crosses, and bends it only in the gaps between. */
export function route(from: Point, crossings: Point[], to: Point): string {
  let at = from;
  let path = `M${from.x},${from.y}`;
  const bendTo = (x: number, y: number) => `C${(at.x + x) / 2},${at.y} ${(at.x + x) / 2},${y} ${x},${y}`;
  for (const { x, y } of crossings) {
    path += `${bendTo(x - size.width / 2, y)}h${size.width}`;
    at = { x: x + size.width / 2, y };
  }
  return path + bendTo(to.x, to.y);
}
