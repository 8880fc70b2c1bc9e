package worker

import (
	"slices"
	"strings"
)

// withheld starts the variables that hold credentials for stores, queues and
// files, or that carry the host's locale.
var withheld = []string{
	"RUNNEL_", "CAPI_", "AWS_", "CASSANDRA_", "RABBITMQ_", "AMQP_", "AMQP10_", "MINIO_", "SSH_AUTH_SOCK=",
	"PGPASSWORD=", "PGSSLPASSWORD=",
	"LC_", "LANG=", "LANGUAGE=",
}

// harmless starts the exceptions to withheld.
var harmless = []string{"AWS_REGION=", "AWS_DEFAULT_REGION=", "AWS_EC2_METADATA_DISABLED="}

// fixed makes Python behave alike on every host. Of two equal names, the later one counts.
var fixed = []string{
	"TZ=UTC0", "LC_ALL=C.UTF-8", "PYTHONUTF8=1", "PYTHONHASHSEED=0",
	"PYTHONIOENCODING=utf-8:backslashreplace", "PYTHONUNBUFFERED=1",
}

// environment returns a worker's variables, given this process's.
func environment(inherited []string) []string {
	return append(slices.DeleteFunc(inherited, func(variable string) bool {
		starts := func(prefix string) bool { return strings.HasPrefix(strings.ToUpper(variable), prefix) }
		return slices.ContainsFunc(withheld, starts) && !slices.ContainsFunc(harmless, starts)
	}), fixed...)
}
