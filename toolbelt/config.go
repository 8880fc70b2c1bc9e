package toolbelt

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/internal/suggest"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const defaultConfig = "runnel.json"

// applyConfig reads the one config file: the one named, or else the first of the usual ones that exists.
func (s *settings) applyConfig(command *cobra.Command, warnings io.Writer) error {
	path := s.config
	for _, candidate := range append([]string{defaultConfig}, capillariesConfigs(command)...) {
		if _, err := os.Stat(candidate); err == nil {
			path = cmp.Or(path, candidate)
		}
	}
	if path == "" {
		return nil
	}
	s.config = path
	config, err := readConfig(path)
	if err != nil {
		return err
	}
	flags := command.Root().PersistentFlags()
	var names []string
	flags.VisitAll(func(flag *pflag.Flag) { names = append(names, configKey(flag.Name)) })
	for _, key := range slices.Sorted(maps.Keys(config)) {
		switch {
		case slices.Contains(names, key):
			err = setUnlessSet(flags, strings.ReplaceAll(key, "_", "-"), path+": "+key, flagValues(config[key])...)
		case !slices.Contains(capillariesSections, key):
			// A misspelled store would otherwise send a run somewhere else without a word.
			err = fmt.Errorf("%s: unknown setting %q. %s", path, key, suggest.Hint(key, names))
		}
		if err != nil {
			return err
		}
	}
	return applyCapillariesConfig(flags, path, config, warnings)
}

func readConfig(path string) (map[string]any, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return readValues(path, text)
}

// readValues reads a map whose values may be secrets, so its error quotes no line of the file.
func readValues(name string, text []byte) (map[string]any, error) {
	values, err := script.ReadParameters(name, text)
	if diagnostics, is := err.(script.Diagnostics); is { //nolint:errorlint // It is documented to be unwrapped.
		return nil, usagef("%s: %s", diagnostics[0].Position, diagnostics[0].Message)
	}
	return values, err
}

// flagValues returns a config file's value as the arguments of a repeated flag.
func flagValues(value any) (values []string) {
	switch value := value.(type) {
	case nil:
	case []any:
		for _, item := range value {
			values = append(values, fmt.Sprint(item))
		}
	case map[string]any:
		for name, item := range value {
			values = append(values, fmt.Sprint(name, "=", item))
		}
	default:
		values = []string{fmt.Sprint(value)}
	}
	return values
}
