package toolbelt

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/runnel-etl/runnel/daemon"
	"github.com/runnel-etl/runnel/toolbelt/internal/demo"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
)

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Serve the web interface with example runs already there",
		Long: `Serve the web interface on a temporary store, and print a login link. One
example run is waiting for approval, and one has a failed batch.

It takes --listen as 'runnel serve' does. It uses no store or queue of yours,
and its folder is deleted when it ends.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			folder, err := os.MkdirTemp("", "runnel-demo-")
			if err != nil {
				return err
			}
			a.cleanups = append(a.cleanups, func() { _ = os.RemoveAll(folder) })
			files := filepath.Join(folder, "files")
			a.settings.store, a.settings.queue = filepath.Join(folder, "store"), ""
			a.settings.web.roots, a.settings.web.noFirstToken = []string{files}, false
			if err := a.playDemo(command.Context(), files); err != nil {
				return fmt.Errorf("make the example runs: %w", err)
			}
			fmt.Fprintf(a.stderr, "The example scripts and their files are in %s\n", files)
			return a.serve(command.Context())
		},
	}
}

func (a *app) playDemo(ctx context.Context, files string) error {
	interrupts := watchInterrupts(ctx)
	defer interrupts.stop()
	if err := a.connect(interrupts.first, creating); err != nil {
		return err
	}
	parts, running := errgroup.WithContext(interrupts.first)
	working, finish := context.WithCancel(running)
	defer finish()
	parts.Go(func() error { return daemon.Run(working, a.engine, a.daemonOptions(interrupts.second)) })
	parts.Go(func() error {
		defer finish()
		return demo.Play(running, a.engine, files)
	})
	return parts.Wait()
}
