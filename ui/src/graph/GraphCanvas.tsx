import "@xyflow/react/dist/base.css";
import "./graph.css";
import { Background, Controls, type NodeProps, Panel, ReactFlow, ViewportPortal } from "@xyflow/react";
import { type ComponentType, createContext, type ReactNode, use, useMemo, useState } from "react";
import type { Graph, GraphNode } from "../api/schema";
import { layOut, type Shape } from "./layout";

type Box = ComponentType<{ node: GraphNode }>;

const BoxContext = createContext<{ Box: Box; byName: Map<string, GraphNode> }>({ Box: () => null, byName: new Map() });
export const fit = { padding: "16px", maxZoom: 1.1 } as const;
/** Below this zoom small text cannot be read, so a node is only its name and colour. */
const farZoom = 0.4;
/** Below this one, a box may use larger letters. */
const distantZoom = 0.75;

function NodeView({ id }: NodeProps) {
  const { Box, byName } = use(BoxContext);
  const node = byName.get(id);
  return <div className="graph-node">{node && <Box node={node} />}</div>;
}

const nodeTypes = { default: NodeView };

/** GraphCanvas lays a script out whenever its shape changes, and leaves the inside of each node to Box. */
export function GraphCanvas({ graph, Box, children }: { graph: Graph; Box: Box; children?: ReactNode }) {
  const shape = JSON.stringify({ nodes: graph.nodes.map(({ name }) => name), edges: graph.edges });
  const { nodes, wires } = useMemo(() => layOut(JSON.parse(shape) as Shape), [shape]);
  const context = useMemo(() => ({ Box, byName: new Map(graph.nodes.map((node) => [node.name, node])) }), [Box, graph]);
  const [distance, setDistance] = useState("");
  return (
    <div className={`card graph ${distance}`}>
      <BoxContext value={context}>
        <ReactFlow
          aria-label="Graph" nodes={nodes} nodeTypes={nodeTypes} fitView fitViewOptions={fit} minZoom={0.05}
          nodesDraggable={false} nodesConnectable={false} nodesFocusable={false} elementsSelectable={false}
          onViewportChange={({ zoom }) => setDistance(zoom < farZoom ? "far" : zoom < distantZoom ? "distant" : "")} proOptions={{ hideAttribution: true }}
        >
          <Background gap={20} />
          <ViewportPortal>
            <svg className="wires" aria-hidden>{Object.entries(wires).map(([kind, path]) => <path key={kind} className={kind} d={path} />)}</svg>
          </ViewportPortal>
          <Controls showInteractive={false} fitViewOptions={fit} orientation="horizontal" position="bottom-right" />
          <Panel position="bottom-left" className="row legend">
            <span><i />rows</span>
            <span><i className="lookup" />lookup</span>
            <span><i className="reference" />check or review</span>
          </Panel>
          {children}
        </ReactFlow>
      </BoxContext>
    </div>
  );
}
