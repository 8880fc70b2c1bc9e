package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/test/testenv"
	"github.com/stretchr/testify/require"
)

// Services is an instance of test/services that one test has to itself, and so may break.
type Services struct{ settings []string }

// OwnServices returns that instance, with nothing started. It skips unless the
// shared services are there, which shows that this machine can run them.
func OwnServices(t *testing.T, instance int) Services {
	t.Helper()
	testenv.Require(t, "RUNNEL_TEST_STORE")
	require.Positive(t, instance, "instance 0 is shared")
	return Services{[]string{fmt.Sprint("RUNNEL_SERVICES_INSTANCE=", instance)}}
}

// With returns the same instance with one more NAME=VALUE for test/services.
func (s Services) With(setting string) Services {
	return Services{append([]string{setting}, s.settings...)}
}

// Start starts services, and kills them when the test ends.
func (s Services) Start(t *testing.T, names ...string) {
	t.Helper()
	t.Cleanup(func() { s.Do(t, "kill", names...) })
	s.Do(t, "up", names...)
}

// Do runs a command of test/services, and returns what it prints.
func (s Services) Do(t *testing.T, command string, names ...string) string {
	t.Helper()
	var complaints strings.Builder
	script := exec.Command(filepath.Join(Root(), "test", "services"), append([]string{command}, names...)...)
	script.Env, script.Stderr = append(os.Environ(), s.settings...), &complaints
	printed, err := script.Output()
	require.NoError(t, err, complaints.String())
	return string(printed)
}

// Process returns a service's only process, for a signal that cannot wait for a script to start.
func (s Services) Process(t *testing.T, name string) *os.Process {
	t.Helper()
	id, err := strconv.Atoi(strings.TrimSpace(s.Do(t, "pid", name)))
	require.NoError(t, err)
	process, err := os.FindProcess(id)
	require.NoError(t, err)
	return process
}

// Cluster is the function of that name, on these services.
func (s Services) Cluster(t *testing.T) *Project {
	t.Helper()
	exports := s.Do(t, "env", "cassandra", "rabbitmq")
	value := func(name string) string { return regexp.MustCompile(name + `='(.*)'`).FindStringSubmatch(exports)[1] }
	return clusterOn(t, value("RUNNEL_TEST_STORE"), value("RUNNEL_TEST_QUEUE"))
}
