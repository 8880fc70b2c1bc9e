package toolbelt

import (
	"context"
	"fmt"
	"io"

	"github.com/runnel-etl/runnel/pkg/run"
)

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
