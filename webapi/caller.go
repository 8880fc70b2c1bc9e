package webapi

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/webapi/token"
)

// caller is who made a request, and how.
type caller struct {
	token.Token
	request *http.Request
	reply   http.ResponseWriter
}

type callerKey struct{}

func callerOf(ctx context.Context) caller {
	found, _ := ctx.Value(callerKey{}).(caller)
	return found
}

// actor returns the caller as a run's history names them.
func actor(ctx context.Context, comment string) run.Actor {
	return run.Actor{User: callerOf(ctx).Name, Comment: comment}
}

func requireRole(ctx context.Context, needed token.Role) error {
	if who := callerOf(ctx); !who.Role.Covers(needed) {
		return problemf(http.StatusForbidden, "this needs the role %s, and the token %q has the role %s", needed, who.Name, who.Role)
	}
	return nil
}

// largeBody returns the request's body, which may take as long as a slow route.
func (c caller) largeBody(limit int64) io.Reader {
	_ = http.NewResponseController(c.reply).SetReadDeadline(time.Now().Add(slowTimeout))
	return http.MaxBytesReader(c.reply, c.request.Body, limit)
}
