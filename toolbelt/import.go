package toolbelt

import (
	"bufio"
	"context"
	"fmt"
	"io"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/spf13/cobra"
)

func (a *app) importCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "import FILE",
		Short: "Restore an archive as a new run that has ended",
		Long: `Restore an archive that 'runnel export' wrote as a new run that has ended, by
default in the keyspace that it came from. FILE is a path, a URL, or - for standard input.

It runs no code, publishes no file and sends no notice.`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			interrupts := watchInterrupts(command.Context())
			defer interrupts.stop()
			if args[0] == "-" {
				return a.restore(interrupts.first, "standard input", command.InOrStdin(), asJSON)
			}
			info, err := a.files.Stat(interrupts.first, args[0])
			if err != nil {
				return err
			}
			file, err := a.files.Open(interrupts.first, args[0], info)
			if err != nil {
				return err
			}
			defer file.Close()
			return a.restore(interrupts.first, location.Redact(args[0]), io.NewSectionReader(file, 0, info.Size), asJSON)
		},
	}
	declareJSON(command, &asJSON)
	return command
}

func (a *app) restore(ctx context.Context, name string, from io.Reader, asJSON bool) error {
	if err := a.connect(ctx, creatingStore); err != nil {
		return err
	}
	restored, isNew, err := a.engine.Import(ctx, a.settings.keyspace, bufio.NewReaderSize(from, 4<<20), a.actor(""))
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", name, err)
	case asJSON:
		return a.printJSON(restored)
	case isNew:
		_, err = fmt.Fprintf(a.stdout, "Imported as %s.\n", restored.Ref)
	default:
		_, err = fmt.Fprintf(a.stdout, "This archive is already %s.\n", restored.Ref)
	}
	return err
}
