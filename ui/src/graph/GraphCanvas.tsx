import "@xyflow/react/dist/base.css";
import "./graph.css";
import { Background, Controls, type Edge, type EdgeProps, Handle, type NodeProps, Panel, Position, ReactFlow } from "@xyflow/react";
import { type ComponentType, createContext, use, useMemo, useState } from "react";
import type { Graph, GraphNode } from "../api/schema";
import { type FlowNode, layOut, type Point, route } from "./layout";

type Box = ComponentType<{ node: GraphNode }>;

const BoxContext = createContext<{ Box: Box }>({ Box: () => null });
const fit = { padding: 0.04, maxZoom: 1.1 };
/** Below this zoom no text can be read, so a node is only its colour. */
const farZoom = 0.4;

function NodeView({ data }: NodeProps<FlowNode>) {
  const { Box } = use(BoxContext);
  return (
    <div className="graph-node">
      <Handle type="target" position={Position.Left} isConnectable={false} />
      <Box node={data.node} />
      <Handle type="source" position={Position.Right} isConnectable={false} />
    </div>
  );
}

function EdgeView({ sourceX, sourceY, targetX, targetY, data }: EdgeProps<Edge<{ points: Point[] }>>) {
  return <path d={route({ x: sourceX, y: sourceY }, data?.points ?? [], { x: targetX, y: targetY })} />;
}

const nodeTypes = { default: NodeView };
const edgeTypes = { default: EdgeView };

/** GraphCanvas lays a script out once, and leaves the inside of each node to Box. */
export function GraphCanvas({ graph, Box }: { graph: Graph; Box: Box }) {
  const { nodes, edges } = useMemo(() => layOut(graph), [graph]);
  const context = useMemo(() => ({ Box }), [Box]);
  const [far, setFar] = useState(false);
  return (
    <div className={far ? "card graph far" : "card graph"}>
      <BoxContext value={context}>
        <ReactFlow
          aria-label="Graph" nodes={nodes} edges={edges} nodeTypes={nodeTypes} edgeTypes={edgeTypes} fitView fitViewOptions={fit} minZoom={0.05}
          nodesDraggable={false} nodesConnectable={false} nodesFocusable={false} edgesFocusable={false} elementsSelectable={false}
          onViewportChange={({ zoom }) => setFar(zoom < farZoom)} proOptions={{ hideAttribution: true }}
        >
          <Background gap={20} />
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
