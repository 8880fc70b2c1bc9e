import "./charts.css";
import { ChartSpline } from "lucide-react";
import { Suspense } from "react";
import { Link } from "react-router";
import { Card } from "../components/Card";
import { Empty } from "../components/Empty";
import { Failure, Skeleton } from "../components/Loaded";
import { tablePath } from "../paths";
import { useNode } from "../views/node/NodeTabs";
import { useDrawings } from "./useDrawings";

/** NodeCharts is the tab that draws a node's tables. */
export function NodeCharts() {
  const node = useNode();
  const { drawn, pending, error } = useDrawings(node);
  if (pending) return <Skeleton />;
  if (error) return <Failure error={error} />;
  if (drawn.length === 0) return <div className="card"><Empty icon={ChartSpline} title="This node has nothing to draw" /></div>;
  return (
    <div className="charts">
      {drawn.map(({ table, drawing: { title, Chart } }) => (
        <Card key={table.table} title={title} actions={<Link className="inline" to={tablePath(table, node.name, table.table)}>{table.table}</Link>}>
          <Suspense fallback={<Skeleton />}><Chart table={table} /></Suspense>
        </Card>
      ))}
    </div>
  );
}
