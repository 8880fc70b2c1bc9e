package endtoend

import (
	"testing"

	"github.com/runnel-etl/runnel/test/harness"
	"github.com/stretchr/testify/assert"
)

func TestCapitoolbeltCommands(t *testing.T) {
	const ts, keyspace = `\n\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}\+0000`, "-keyspace=copy"
	p := withCopyJob(harness.Local(t))
	assert.Contains(t, p.Run("proto_file_reader_creator", "-file=in.csv", "-file_type=csv"), `"read_file"`)
	assert.Empty(t, p.Run("drop_keyspace", keyspace))
	assert.Equal(t, "OK: .runnel\n", p.Run("check_db_connectivity"))
	assert.Equal(t, "OK: in-process\n", p.Run("check_queue_connectivity"))
	assert.Contains(t, p.Run(aliasJob("validate_script", "-format=dot", "-detail=idx,field")...), "digraph")
	assert.Regexp(t, `^run 1, elapsed [\d.]+s\n$`, p.Run(aliasJob("exec_node", "-node_id=read", "-run_id=0")...))
	assert.NoFileExists(t, p.Path(output))
	assert.Regexp(t, `^run 2, `, p.Run(aliasJob("exec_node", "-node_id", "write", "-run_id=1")...))
	assert.Equal(t, items, p.Read(output))
	assert.Empty(t, p.Run("stop_run", keyspace, "-run_id=2"))

	assert.Regexp(t, `^ts,run_id,status,comment`+ts+`,1,1,.*`+ts+`,1,2,.*`+ts+`,2,1,.*`+ts+`,2,2,.*`+ts+`,2,3,.*\n$`,
		p.Run("get_run_history", keyspace))
	assert.Regexp(t, `^ts,run_id,script_node,written_by_batch_idx,status,comment`+ts+`,1,read,1,.*`+ts+`,1,read,2,.*\n$`,
		p.Run("get_node_history", keyspace, "-run_ids=1"))
	assert.Regexp(t, `^ts,run_id,script_node,batch_idx,.*,comment`+ts+`,1,read,0,1,1,0,0,.*`+ts+`,1,read,0,1,2,0,0,.*\n$`,
		p.Run("get_batch_history", keyspace, "-run_id=1", "-node=read"))
	assert.Contains(t, p.Run(aliasJob("get_run_status_diagram", "-run_id=1", "-format=dot")...), "fillcolor")

	for says, args := range map[string][]string{
		"runnel show": aliasJob("get_table_cql", "-run_id=1", "-start_nodes=read"), "dot -Tsvg": aliasJob("validate_script", "-format=capigraph"),
		"-file is needed": {"proto_file_reader_creator", "-file_type=csv"}, "-start_nodes": aliasJob("start_run"),
		"absent": aliasJob("start_run", "-start_nodes=absent"), "9": {"stop_run", keyspace, "-run_id=9"},
	} {
		assert.Contains(t, p.Exits(1, args...).Stderr, says)
	}
	assert.Contains(t, p.Run("proto_file_reader_creator", "-file=in.csv", "-file_type=csv"), `"read_file"`)
	assert.Empty(t, p.Run("drop_keyspace", keyspace))
	assert.Equal(t, "ts,run_id,status,comment\n", p.Run("get_run_history", keyspace))
}
