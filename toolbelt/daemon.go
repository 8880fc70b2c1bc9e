package toolbelt

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/rs/zerolog"
	"github.com/runnel-etl/runnel/daemon"
	"github.com/runnel-etl/runnel/internal/cores"
	"github.com/runnel-etl/runnel/pkg/backend"
	"github.com/runnel-etl/runnel/pkg/queue"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/spf13/cobra"
)

func (a *app) daemonCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "daemon",
		Short: "Run batches, fire schedules and send notices, until interrupted",
		Long: `Run batches, fire schedules and send notices, until interrupted. The first Ctrl-C
or SIGTERM lets the running batches finish; the second hands them back.

A daemon waits for a store or queue that is not there yet. It must see a script's
local files at the same paths as the command that starts the run.

A flag such as --mail-from can also be RUNNEL_MAIL_FROM, or "mail_from" in the
config file. Give passwords in one of those ways.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			interrupts := watchInterrupts(command.Context())
			defer interrupts.stop()
			if err := a.serveMetrics(); err != nil {
				return err
			}
			if err := a.awaitBackEnds(interrupts.first); err != nil || interrupts.first.Err() != nil {
				return err
			}
			defer a.keepCollecting(interrupts.first)()
			cores.AddSpares()
			return daemon.Run(interrupts.first, a.engine, a.daemonOptions(interrupts.second))
		},
	}
	return showingInHelp(command, workerSettings, noticeSettings, "gc-after")
}

// awaitBackEnds connects as soon as it can, or returns nil once ctx ends. Only the toolbelt creates tables.
func (a *app) awaitBackEnds(ctx context.Context) error {
	waits := a.log.Sample(&zerolog.BurstSampler{Burst: 1, Period: 30 * time.Second})
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := a.connect(ctx, withQueue)
		a.monitor.CountOutage(err)
		switch {
		case errors.Is(err, store.ErrNotCreated):
			waits.Info().Str("store", backend.Redact(a.settings.store)).Msg("waiting for the first run to create the store's tables")
		case errors.Is(err, store.ErrUnavailable) || errors.Is(err, queue.ErrUnavailable):
			waits.Warn().Err(err).Msg("waiting for the store and the queue")
		case err != nil:
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(250*time.Millisecond)), backoff.WithMaxElapsedTime(0))
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// daemonOptions is how this process serves every run.
func (a *app) daemonOptions(abort context.Context) daemon.Options {
	return daemon.Options{Workers: a.settings.workers, Abort: abort, Send: a.notices.Send, Schedules: a.schedules(), Monitor: a.monitor, Log: a.log}
}

// serveMetrics serves the monitor for as long as the process lives, if the settings say where.
func (a *app) serveMetrics() error {
	if a.settings.metricsListen == "" {
		return nil
	}
	stop, err := a.monitor.Listen(a.settings.metricsListen)
	if err == nil {
		a.cleanups = append(a.cleanups, stop)
	}
	return err
}
