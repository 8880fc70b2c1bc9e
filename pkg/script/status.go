package script

// RunStatus is how far a run has come. The numbers are public: policies and clients use them.
type RunStatus int

// The statuses of a run. A run is complete even if some of its nodes failed.
const (
	RunNone     RunStatus = 0
	RunStart    RunStatus = 1
	RunComplete RunStatus = 2
	RunStop     RunStatus = 3
)

// NodeStatus is how far a node or a batch has come. The numbers are public too.
type NodeStatus int

// The statuses of a node or a batch.
const (
	NodeNone            NodeStatus = 0
	NodeStart           NodeStatus = 1
	NodeSuccess         NodeStatus = 2
	NodeFail            NodeStatus = 3
	NodeRunStopReceived NodeStatus = 104
)

// statusConstants are the names that a policy's rules have for the statuses.
var statusConstants = map[string]any{
	"wfmodel.RunNone":                  int64(RunNone),
	"wfmodel.RunStart":                 int64(RunStart),
	"wfmodel.RunComplete":              int64(RunComplete),
	"wfmodel.RunStop":                  int64(RunStop),
	"wfmodel.NodeBatchNone":            int64(NodeNone),
	"wfmodel.NodeBatchStart":           int64(NodeStart),
	"wfmodel.NodeBatchSuccess":         int64(NodeSuccess),
	"wfmodel.NodeBatchFail":            int64(NodeFail),
	"wfmodel.NodeBatchRunStopReceived": int64(NodeRunStopReceived),
}
