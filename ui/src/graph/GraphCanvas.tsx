import "@xyflow/react/dist/base.css";
import "./graph.css";
import { Background, Controls, type NodeProps, Panel, ReactFlow, ViewportPortal } from "@xyflow/react";
import { type ComponentType, createContext, use, useMemo, useState } from "react";
import type { Graph, GraphNode } from "../api/schema";
import { type FlowNode, layOut } from "./layout";

type Box = ComponentType<{ node: GraphNode }>;

const BoxContext = createContext<{ Box: Box }>({ Box: () => null });
const fit = { padding: "16px", maxZoom: 1.1 } as const;
/** Below this zoom small text cannot be read, so a node is only its name and colour. */
const farZoom = 0.4;

function NodeView({ data }: NodeProps<FlowNode>) {
  const { Box } = use(BoxContext);
  return <div className="graph-node"><Box node={data.node} /></div>;
}

const nodeTypes = { default: NodeView };

/** GraphCanvas lays a script out once, and leaves the inside of each node to Box. */
export function GraphCanvas({ graph, Box }: { graph: Graph; Box: Box }) {
  const { nodes, wires } = useMemo(() => layOut(graph), [graph]);
  const context = useMemo(() => ({ Box }), [Box]);
  const [far, setFar] = useState(false);
  return (
    <div className={far ? "card graph far" : "card graph"}>
      <BoxContext value={context}>
        <ReactFlow
          aria-label="Graph" nodes={nodes} nodeTypes={nodeTypes} fitView fitViewOptions={fit} minZoom={0.05}
          nodesDraggable={false} nodesConnectable={false} nodesFocusable={false} elementsSelectable={false}
          onViewportChange={({ zoom }) => setFar(zoom < farZoom)} proOptions={{ hideAttribution: true }}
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
        </ReactFlow>
      </BoxContext>
    </div>
  );
}
