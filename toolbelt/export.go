package toolbelt

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/spf13/cobra"
)

func (a *app) exportCommand() *cobra.Command {
	var output string
	command := &cobra.Command{
		Use:     "export RUN -o FILE",
		Short:   "Write a run, with its script, tables and history, to one archive",
		Example: "  runnel export 12 -o october.tar",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			interrupts := watchInterrupts(command.Context())
			defer interrupts.stop()
			ref, err := a.runToChange(interrupts.first, args, withStore)
			if err != nil {
				return err
			}
			if output == "-" {
				return a.export(interrupts.first, ref, a.stdout)
			}
			return a.exportToFile(interrupts.first, ref, output)
		},
	}
	command.Flags().StringVarP(&output, "output", "o", "", "the archive's path or URL, or - for standard output")
	_ = command.MarkFlagRequired("output") // It fails only for an unknown flag.
	return command
}

func (a *app) exportToFile(ctx context.Context, ref run.Ref, url string) error {
	staged := location.Staging(url, strings.ToLower(rand.Text()))
	file, err := a.files.Create(ctx, staged)
	if err != nil {
		return err
	}
	defer file.Abort()
	if err := a.export(ctx, ref, file); err != nil {
		return err
	}
	if err := file.Commit(); err != nil {
		return err
	}
	if err := a.files.Move(ctx, staged, url); err != nil {
		return errors.Join(err, a.files.Remove(context.WithoutCancel(ctx), staged))
	}
	_, err = fmt.Fprintf(a.stdout, "Exported %s to %s.\n", ref, location.Redact(url))
	return err
}

func (a *app) export(ctx context.Context, ref run.Ref, to io.Writer) error {
	buffered := bufio.NewWriter(to)
	if err := a.engine.Export(ctx, ref, buffered, a.actor("")); err != nil {
		return err
	}
	return buffered.Flush()
}
