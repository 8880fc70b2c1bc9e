package endtoend

import (
	"net"
	"net/http"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/runnel-etl/runnel/test/harness"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSettingsPrecedence(t *testing.T) {
	p := harness.Local(t)
	p.Write("capitoolbelt.json", `{"cassandra": {"hosts": []}, "amqp10": {}, "mq_type": "amqp10", "handler_executable_type": "capi_toolbelt"}`)
	assert.Contains(t, p.Exits(0, "check_db_connectivity").Stderr, "not read")
	p.Write("runnel.json", `{"store": "usual"}`)
	assert.Equal(t, "OK: usual\n", p.Run("check_db_connectivity"))
	p.Write("other.json", `{"store": "named"}`)
	assert.Equal(t, "OK: named\n", p.Run("check_db_connectivity", "--config", "other.json"))
	p.Env["RUNNEL_STORE"] = "environment"
	assert.Equal(t, "OK: environment\n", p.Run("check_db_connectivity"))
	assert.Equal(t, "OK: flag\n", p.Run("check_db_connectivity", "--store", "flag"))
	p.Write("runnel.json", `{"stroe": "x"}`)
	assert.Regexp(t, `stroe.*store`, p.Exits(2, "history").Stderr)
}

func TestLargeNumbersInTheConfig(t *testing.T) {
	p := withCopyJob(harness.Local(t))
	p.Write("runnel.json", `{"batch_bytes": 67108864}`)
	p.Run(job("run")...)
	assert.Equal(t, items, p.Read(output))
}

func TestCapillariesPythonAndLogSettings(t *testing.T) {
	p := withCalculation(t, harness.Local(t), "import sys\ndef f(n):\n    print('from python')\n    return str(sys.flags.optimize)\n")
	p.Write("capitoolbelt.json", `{"log": {"level": "DEBUG", "log_file": "config.log"}, "custom_processors": {"py_calc":
		{"python_interpreter_path": "python3", "python_interpreter_params": ["-O", "-u", "-"], "execution_timeout": 60000}}}`)
	p.Run(job("run")...)
	assert.Equal(t, "id,name\r\n1,1\n2,1\n", p.Read(output))
	assert.Contains(t, p.Read("config.log"), "from python")

	p.Env["CAPI_PYCALC_INTERPRETER_PARAMS"], p.Env["CAPI_LOG_FILE"], p.Env["CAPI_LOG_LEVEL"] = "-OO,-u,-", "variable.log", "ERROR"
	p.Run(job("run")...)
	assert.Equal(t, "id,name\r\n1,2\n2,2\n", p.Read(output))
	assert.Empty(t, p.Read("variable.log"))

	p.Write("code.py", "import time\ndef f(n):\n    time.sleep(30)\n")
	p.Env["CAPI_PYCALC_EXECUTION_TIMEOUT"] = "200"
	assert.Contains(t, p.Exits(1, job("run")...).Stderr, "200ms")
	p.Env["CAPI_PYCALC_INTERPRETER_PATH"] = "absent-python"
	assert.Contains(t, p.Exits(1, job("run")...).Stderr, "absent-python")
}

func TestCapillariesDaemonSettings(t *testing.T) {
	p := withCopyJob(harness.Local(t))
	p.Run(job("start")...)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	port := strconv.Itoa(int(listener.Addr().(*net.TCPAddr).AddrPort().Port()))
	p.Write("capidaemon.json", `{"daemon": {"thread_pool_size": 7}, "log": {"prometheus_exporter_port": `+port+`}}`)
	p.Daemon().Says(`"workers":7`)
	reply, err := http.Get("http://127.0.0.1:" + port + "/healthz")
	require.NoError(t, err)
	require.NoError(t, reply.Body.Close())
	assert.Equal(t, http.StatusOK, reply.StatusCode)

	p.Env["CAPI_THREAD_POOL_SIZE"], p.Env["CAPI_PROMETHEUS_EXPORTER_PORT"] = "9", "0"
	p.Daemon().Says(`"workers":9`)
}

func TestConfigBesideTheBinary(t *testing.T) {
	p := harness.Local(t)
	p.Copy(filepath.Dir(p.Binary), "bin")
	p.Binary = p.Path("bin/" + filepath.Base(p.Binary))
	p.Write("capitoolbelt.json", `{"store": "working"}`)
	p.Write("bin/capitoolbelt.json", `{"store": "beside", "webapi": {"webapi_port": 6543}, "capimq_client": {}, "capimq_broker": {}}`)
	p.Env["CAPI_CASSANDRA_HOSTS"], p.Env["CAPI_MQ_TYPE"] = "unread", "capimq"
	assert.Equal(t, "OK: beside\n", p.Run("check_db_connectivity"))
}
