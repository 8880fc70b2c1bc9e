package webapi

import (
	"context"
	"net/http"
	"net/url"
	"runtime"

	"github.com/runnel-etl/runnel/webapi/token"
)

// Session says who the caller is, and what the server lets scripts reach.
type Session struct {
	Name    string     `json:"name" doc:"The token's name, under which all that the caller does is recorded."`
	Role    token.Role `json:"role"`
	Version string     `json:"version"`
	Roots   []string   `json:"roots" doc:"The folders that scripts may read and write. Relative paths start from the first."`
	Hosts   []string   `json:"hosts" doc:"The hosts and buckets that scripts may reach."`
}

// Health says that the process is serving.
type Health struct {
	Status string `json:"status" enum:"ok"`
}

// Version says which Runnel is serving.
type Version struct {
	Runnel   string `json:"runnel"`
	Go       string `json:"go"`
	Platform string `json:"platform" doc:"Such as linux/amd64."`
}

// Login is a token to exchange for a cookie.
type Login struct {
	Token string `json:"token" maxLength:"200"`
}

type loginReply struct {
	Cookie http.Cookie `header:"Set-Cookie"`
	Body   Session
}

type logoutReply struct {
	Cookie http.Cookie `header:"Set-Cookie"`
}

func (s *Server) sessionRoutes() {
	answer(s, route{id: "getHealth", pattern: "GET " + healthPath, summary: "Say that the server is up"},
		func(context.Context, *nothing) (Health, error) { return Health{"ok"}, nil })
	answer(s, route{id: "getVersion", pattern: "GET /api/version", role: token.Viewer, summary: "Give Runnel's version"},
		func(context.Context, *nothing) (Version, error) {
			return Version{s.options.Version, runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}, nil
		})
	handle(s, route{id: "login", pattern: "POST " + loginPath, summary: "Exchange a token for a session cookie; a login link is /#token=TOKEN"}, s.login)
	handle(s, route{id: "logout", pattern: "POST /api/logout", role: token.Viewer, summary: "End the cookie's session"}, s.logout)
	answer(s, route{id: "getSession", pattern: "GET /api/session", role: token.Viewer, summary: "Say who the caller is"},
		func(ctx context.Context, _ *nothing) (Session, error) { return s.session(callerOf(ctx).Token), nil })
}

func (s *Server) session(holder token.Token) Session {
	limits := s.options.Confinement
	return Session{Name: holder.Name, Role: holder.Role, Version: s.options.Version, Roots: limits.Roots, Hosts: limits.Hosts}
}

func (s *Server) login(ctx context.Context, input *struct{ Body Login }) (*loginReply, error) {
	checking, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	holder, secret, err := s.options.Tokens.Login(checking, input.Body.Token)
	if err != nil {
		return nil, s.refusal(ctx, err)
	}
	return &loginReply{s.cookie(ctx, secret, int(token.SessionLifetime.Seconds())), s.session(holder)}, nil
}

func (s *Server) logout(ctx context.Context, _ *nothing) (_ *logoutReply, err error) {
	request := callerOf(ctx).request
	if cookie, absent := request.Cookie(cookieName(request)); absent == nil {
		err = s.options.Tokens.Logout(ctx, cookie.Value)
	}
	return &logoutReply{s.cookie(ctx, "", -1)}, err
}

func (s *Server) cookie(ctx context.Context, secret string, seconds int) http.Cookie {
	request := callerOf(ctx).request
	return http.Cookie{
		Name: cookieName(request), Value: secret, Path: "/", MaxAge: seconds,
		HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: s.origins.isSecure(request),
	}
}

// cookieName holds the port, so that two servers on one host do not log each other's users out.
func cookieName(request *http.Request) string {
	return "runnel_session" + (&url.URL{Host: request.Host}).Port()
}
