package toolbelt

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/spf13/cobra"
)

// trialPatience is as long as a daemon waits for a notice's receiver.
const trialPatience = 20 * time.Second

func (a *app) notifyCommand() *cobra.Command {
	return showingInHelp(&cobra.Command{
		Use:   "notify ADDRESS|WEBHOOK",
		Short: "Send a test notice, to try the settings before a run fails",
		Long: `Send a test notice to an email address, or to a webhook by its name. This process
sends it, so run it on a daemon's machine and with that daemon's settings.`,
		Example: "  runnel notify finance@example.com\n  runnel notify ops",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			to := script.Recipient{Webhook: args[0]}
			if strings.Contains(args[0], "://") {
				return usagef(`give a webhook's name; its URL goes in the "webhooks" setting`)
			} else if strings.Contains(args[0], "@") {
				to = script.Recipient{Email: args[0]}
			}
			ctx, cancel := context.WithTimeout(command.Context(), trialPatience)
			defer cancel()
			if err := a.notices.Try(ctx, to, a.actor("").User); err != nil {
				return fmt.Errorf("the notice to %s was not sent: %w", args[0], err)
			}
			_, err := fmt.Fprintf(a.stdout, "Sent a test notice to %s.\n", args[0])
			return err
		},
	}, noticeSettings)
}

// sendNotices stands in for a daemon once a run has ended in this process. It
// also sends what earlier processes left, and returns the status brought up to date.
func (a *app) sendNotices(ctx context.Context, status *run.Status) *run.Status {
	if err := a.engine.SendNotices(ctx, a.notices.Send); err != nil {
		a.log.Warn().Err(err).Msg("could not send notices")
	}
	if len(status.Notices) == 0 {
		return status
	}
	if later, err := a.engine.Status(ctx, status.Ref); err == nil {
		return later
	}
	return status
}

// printUnsent says which notices have met a failure, and are still not sent.
func printUnsent(out io.Writer, notices []run.NoticeStatus) {
	for _, notice := range notices {
		switch {
		case notice.State == run.NoticeUndeliverable:
			fmt.Fprintf(out, "The notice to %s is undeliverable: %s\n", notice.To, notice.Failure)
		case notice.Failure != "":
			fmt.Fprintf(out, "The notice to %s is not sent yet, and a daemon or the next run will try again: %s\n", notice.To, notice.Failure)
		}
	}
}
