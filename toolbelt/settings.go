package toolbelt

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/runnel-etl/runnel/internal/cores"
	"github.com/runnel-etl/runnel/internal/notice"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/nodes/python"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// settings is what every command takes. A setting named --log-level comes from
// that flag, or else RUNNEL_LOG_LEVEL, or else "log_level" in the config file.
type settings struct {
	config, store, queue, keyspace, user string
	workers                              int
	logLevel, logFile, metricsListen     string
	locations                            location.Options
	notices                              notice.Options
	python                               python.Options
	web                                  webSettings
	gcAfter                              gcRules
	batchBytes                           int64
	profile                              string
}

// These settings are in the help of only the commands that they are meant for.
const (
	workerSettings = "log-file metrics-listen ca-path private-keys known-hosts s3-endpoint credentials python python-args python-timeout"
	noticeSettings = "smtp mail-from webhooks link-base"
)

// showingInHelp has a command's help list settings that are otherwise hidden.
func showingInHelp(command *cobra.Command, groups ...string) *cobra.Command {
	command.SetHelpFunc(func(command *cobra.Command, args []string) {
		for name := range strings.FieldsSeq(strings.Join(groups, " ")) {
			command.Root().PersistentFlags().Lookup(name).Hidden = false
		}
		command.Parent().HelpFunc()(command, args)
	})
	return command
}

func (s *settings) declare(flags *pflag.FlagSet) {
	flags.SortFlags = false
	flags.StringVar(&s.store, "store", ".runnel", "a folder, or cassandra://host[:port][,host…]/keyspace")
	flags.StringVar(&s.queue, "queue", "", "an amqp:// URL; by default the queue is in this process")
	flags.StringVarP(&s.keyspace, "keyspace", "k", "", "the workspace of runs; by default named after the script")
	flags.StringVar(&s.user, "user", "", "who the history says did this; by default the OS user")
	flags.IntVar(&s.workers, "workers", 0, "how many batches this process runs at once; by default one per core")
	flags.StringVar(&s.logLevel, "log-level", "", "debug, info, warn or error")
	flags.StringVar(&s.config, "config", "", "a JSON file of settings; by default runnel.json, if there is one")

	flags.StringVar(&s.logFile, "log-file", "", "append logs to this file, as JSON")
	flags.StringVar(&s.metricsListen, "metrics-listen", "", "the HOST:PORT of a daemon's /metrics, /healthz and /readyz")
	flags.Var(&s.gcAfter, "gc-after", "AGE, KEYSPACE=AGE or dataset:NAME=AGE: the runs and versions that a daemon or server collects by itself")
	flags.StringVar(&s.notices.SMTP, "smtp", "", "the mail server for notices: smtp://user:password@host[:port], smtps://…, or smtp://host:25?tls=none")
	flags.StringVar(&s.notices.MailFrom, "mail-from", "", "the address that notices come from")
	flags.Var((*pairs)(&s.notices.Webhooks), "webhooks", "NAME=URL: a webhook that scripts may notify")
	flags.StringVar(&s.notices.LinkBase, "link-base", "", "the URL of the web UI, for the links in notices")
	flags.StringVar(&s.locations.CAPath, "ca-path", "", "a PEM file, or a folder of them, to trust for https")
	flags.Var((*pairs)(&s.locations.PrivateKeys), "private-keys", "USER=FILE: the key of an SFTP user")
	flags.StringVar(&s.locations.KnownHosts, "known-hosts", "", "the host keys of SFTP servers; by default ~/.ssh/known_hosts")
	flags.StringVar(&s.locations.S3Endpoint, "s3-endpoint", "", "the URL of an S3-compatible service")
	flags.Var((*pairs)(&s.locations.Credentials), "credentials", "HOST=SECRET: the secret for a script's URLs on that host, or with that prefix")
	flags.StringVar(&s.python.Interpreter, "python", "python3", "the interpreter for py_calc")
	flags.StringSliceVar(&s.python.Arguments, "python-args", nil, "the interpreter's options")
	flags.DurationVar(&s.python.Timeout, "python-timeout", 0, "the longest that one call to Python may take")
	flags.Int64Var(&s.batchBytes, "batch-bytes", table.DefaultSizing().BatchBytes, "the most input for one batch of a new run, which bounds a worker's memory")
	flags.StringVar(&s.profile, "cpu-profile", "", "write a Go CPU profile to this file")
	s.web.declare(flags)
	for name := range strings.FieldsSeq(workerSettings + " " + noticeSettings + " gc-after batch-bytes cpu-profile") {
		// Every command's help would be mostly these. docs/commands.md lists them.
		flags.Lookup(name).Hidden = true
	}
}

// The bounds on --batch-bytes. Above, a batch's text would not fit a vector.
const (
	minBatchBytes = 4 << 10
	maxBatchBytes = 1 << 30
)

func (s *settings) sizing() table.Sizing { return table.DefaultSizing().WithBatchBytes(s.batchBytes) }

// resolve gives each setting that no flag has set its value from the environment or the config file.
func (s *settings) resolve(command *cobra.Command, warnings io.Writer) (err error) {
	flags := command.Root().PersistentFlags()
	flags.VisitAll(func(flag *pflag.Flag) {
		variable := "RUNNEL_" + strings.ToUpper(configKey(flag.Name))
		if value := os.Getenv(variable); value != "" && err == nil {
			err = setUnlessSet(flags, flag.Name, variable, value)
		}
	})
	if err == nil {
		err = applyCapillariesEnvironment(flags)
	}
	if err == nil {
		err = s.applyConfig(command, warnings)
	}
	if err == nil && (s.workers < 0 || s.batchBytes < minBatchBytes || s.batchBytes > maxBatchBytes) {
		err = fmt.Errorf("workers must be at least 0, and batch-bytes from %d to %d", minBatchBytes, maxBatchBytes)
	}
	return err
}

func configKey(flagName string) string { return strings.ReplaceAll(flagName, "-", "_") }

func setUnlessSet(flags *pflag.FlagSet, name, origin string, values ...string) error {
	flag := flags.Lookup(name)
	if flag.Changed {
		return nil
	}
	for _, value := range values {
		if err := flag.Value.Set(value); err != nil {
			return fmt.Errorf("%s: %w", origin, err)
		}
	}
	flag.Changed = true
	return nil
}

// pairs is a flag that takes NAME=VALUE, several at once if separated by spaces.
// Unlike pflag's own, it never repeats a value in an error: some are secrets.
type pairs map[string]string

func (*pairs) String() string { return "" }
func (*pairs) Type() string   { return "pairs" }

func (p *pairs) Set(text string) error {
	if *p == nil {
		*p = pairs{}
	}
	items := []string{text}
	if fields := strings.Fields(text); len(fields) > 1 && strings.Contains(fields[1], "=") {
		items = fields
	}
	for _, item := range items {
		name, value, found := strings.Cut(item, "=")
		if !found {
			return errNotAPair
		}
		(*p)[name] = value
	}
	return nil
}

var errNotAPair = errors.New("expected NAME=VALUE")

// withoutSecret drops the argument that pflag quotes in its error about a pair.
func withoutSecret(_ *cobra.Command, err error) error {
	if invalid, is := errors.AsType[*pflag.InvalidValueError](err); is && errors.Is(err, errNotAPair) {
		return fmt.Errorf("--%s: %w", invalid.GetFlag().Name, errNotAPair)
	}
	return err
}

// workerCount is how many batches this process computes at once.
func (s *settings) workerCount() int { return cmp.Or(s.workers, cores.Count()) }
