package webapi

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/runnel-etl/runnel/pkg/query"
	"github.com/runnel-etl/runnel/webapi/token"
)

const (
	healthPath = "/healthz"
	loginPath  = "/api/login"

	// checkTimeout bounds the wait for a store that is away.
	checkTimeout = 5 * time.Second
	// recheckInterval is how soon a stream or a download notices that its token was revoked.
	recheckInterval = 500 * time.Millisecond

	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; " +
		"connect-src 'self'; worker-src 'self'; manifest-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)

// ServeHTTP checks, in this order, a request's token, its host and its origin.
func (s *Server) ServeHTTP(reply http.ResponseWriter, request *http.Request) {
	s.setHeaders(reply.Header(), request)
	if s.origins.answerPreflight(reply, request) {
		return
	}
	if name, isCall := strings.CutPrefix(request.URL.Path, query.PathPrefix); isCall {
		s.serveQuery(reply, request, name)
		return
	}
	ctx, cancel := context.WithCancel(request.Context())
	defer cancel()
	who, file := caller{request: request, reply: reply}, s.staticFile(request)
	if file == "" && !isOpen(request) {
		var err error
		if who.Token, err = s.authenticate(ctx, request); err != nil {
			writeProblem(reply, s.refusal(ctx, err))
			return
		}
		go s.watchToken(ctx, request, cancel)
	}
	switch problem := s.origins.check(request); {
	case problem != nil:
		writeProblem(reply, problem)
	case file != "":
		s.serveStatic(reply, request, file)
	default:
		s.dispatch(reply, request.Clone(context.WithValue(ctx, callerKey{}, who)))
	}
}

func (s *Server) setHeaders(header http.Header, request *http.Request) {
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
	s.origins.shareWith(header, request)
}

func isRead(request *http.Request) bool {
	return request.Method == http.MethodGet || request.Method == http.MethodHead
}

// isOpen reports whether a request needs no token. It goes by the path as it was sent, as the router does.
func isOpen(request *http.Request) bool {
	switch request.URL.EscapedPath() {
	case documentPath, healthPath:
		return isRead(request)
	case loginPath:
		return request.Method == http.MethodPost
	}
	return false
}

func (s *Server) authenticate(ctx context.Context, request *http.Request) (token.Token, error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	if secret, found := bearer(request); found {
		return s.options.Tokens.Check(ctx, secret)
	}
	if cookie, err := request.Cookie(cookieName(request)); err == nil {
		return s.options.Tokens.CheckSession(ctx, cookie.Value)
	}
	return token.Token{}, problemf(http.StatusUnauthorized, `log in, or send a token as "Authorization: Bearer TOKEN"`)
}

func bearer(request *http.Request) (secret string, found bool) {
	scheme, secret, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	return strings.TrimSpace(secret), strings.EqualFold(scheme, "Bearer")
}

// refusal tells a stranger nothing about the store.
func (s *Server) refusal(ctx context.Context, err error) *Problem {
	if problem := s.explain(ctx, "authenticate", err); problem.Status == http.StatusUnauthorized {
		return problem
	}
	return problemf(http.StatusServiceUnavailable, "the token cannot be checked now; the server's log says why")
}

// watchToken cuts off a request that outlives its token.
func (s *Server) watchToken(ctx context.Context, request *http.Request, cutOff func()) {
	for pause(ctx, recheckInterval) {
		if _, err := s.authenticate(ctx, request); errors.Is(err, token.ErrRefused) {
			cutOff()
		}
	}
}

// pause reports whether ctx outlasted the wait.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
