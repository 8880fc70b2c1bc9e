package toolbelt

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// capillariesSettings maps Capillaries' config keys and variables to flags.
var capillariesSettings = []struct {
	flag, path, variable string
	// respell, if set, turns a value into the flag's.
	respell func(string) string
}{
	{"python", "custom_processors.py_calc.python_interpreter_path", "CAPI_PYCALC_INTERPRETER_PATH", nil},
	{"python-args", "custom_processors.py_calc.python_interpreter_params", "CAPI_PYCALC_INTERPRETER_PARAMS", nil},
	{"python-timeout", "custom_processors.py_calc.execution_timeout", "CAPI_PYCALC_EXECUTION_TIMEOUT", chosenTimeout},
	{"ca-path", "ca_path", "CAPI_CA_PATH", nil},
	{"private-keys", "private_keys", "CAPI_PRIVATE_KEYS", keyPairs},
	{"workers", "daemon.thread_pool_size", "CAPI_THREAD_POOL_SIZE", nil},
	{"log-level", "log.level", "CAPI_LOG_LEVEL", strings.ToLower},
	{"log-file", "log.log_file", "CAPI_LOG_FILE", nil},
	{"metrics-listen", "log.prometheus_exporter_port", "CAPI_PROMETHEUS_EXPORTER_PORT", loopbackPort},
	{"listen", "webapi.webapi_port", "CAPI_WEBAPI_PORT", func(port string) string { return "127.0.0.1:" + port }},
	{"allow-origin", "webapi.access_control_allow_origin", "CAPI_WEBAPI_ACCESS_CONTROL_ALLOW_ORIGIN", nil},
}

// capillariesSections are the other top-level keys of its config files.
var capillariesSections = []string{
	"custom_processors", "daemon", "log", "webapi",
	"cassandra", "amqp", "amqp10", "mq_type", "capimq_client", "capimq_broker", "handler_executable_type", "zap_config",
}

var userAndColon = regexp.MustCompile(`(?:^|,)([^,:=]+):`)

// keyPairs respells a variable's user:file,user:file. A file's name may have a colon of its own.
func keyPairs(value string) string {
	return strings.TrimSpace(userAndColon.ReplaceAllString(value, " $1="))
}

// chosenTimeout takes the stock 5000 ms for no limit. It never fired in
// Capillaries, so scripts that run there under it can take far longer.
func chosenTimeout(milliseconds string) string {
	if milliseconds == "5000" {
		return "0"
	}
	return milliseconds + "ms"
}

func loopbackPort(port string) string {
	if port == "0" {
		return ""
	}
	return "127.0.0.1:" + port
}

// capillariesConfigs returns where the matching program of Capillaries looks for its config file.
func capillariesConfigs(command *cobra.Command) []string {
	name := "capitoolbelt.json"
	switch command.Name() {
	case "daemon":
		name = "capidaemon.json"
	case "serve":
		name = "capiwebapi.json"
	}
	program, _ := os.Executable()
	return []string{filepath.Join(filepath.Dir(program), name), name}
}

func applyCapillariesEnvironment(flags *pflag.FlagSet) error {
	for _, setting := range capillariesSettings {
		if value := os.Getenv(setting.variable); value != "" {
			if err := setUnlessSet(flags, setting.flag, setting.variable, respell(setting.respell, value)...); err != nil {
				return err
			}
		}
	}
	return nil
}

func applyCapillariesConfig(flags *pflag.FlagSet, path string, config map[string]any, warnings io.Writer) error {
	if config["cassandra"] != nil && !flags.Changed("store") {
		fmt.Fprintf(warnings, "%s: its cassandra and queue sections are not read, so this uses the local store; add \"store\" and \"queue\" to use a cluster\n", path)
	}
	for _, setting := range capillariesSettings {
		var value any = config
		for key := range strings.SplitSeq(setting.path, ".") {
			section, _ := value.(map[string]any)
			value = section[key]
		}
		if value == nil || value == "" {
			continue
		}
		if err := setUnlessSet(flags, setting.flag, path+": "+setting.path, respell(setting.respell, flagValues(value)...)...); err != nil {
			return err
		}
	}
	return nil
}

func respell(change func(string) string, values ...string) []string {
	for i := 0; change != nil && i < len(values); i++ {
		values[i] = change(values[i])
	}
	return values
}
