package webapi_test

import (
	"bufio"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/webapi"
	"github.com/runnel-etl/runnel/webapi/token"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type operation struct {
	method, path string
	role         token.Role
}

// operations walks the OpenAPI document.
func (s *site) operations() (all []operation) {
	document := decode[struct {
		Paths map[string]map[string]struct{ Security []map[string][]token.Role }
	}](s.call("", "GET", "/openapi.json", nil).is(200))
	require.NotContains(s, document.Paths, "/openapi.json")
	for path, methods := range document.Paths {
		for method, described := range methods {
			each := operation{method: strings.ToUpper(method), path: regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, "1")}
			if len(described.Security) > 0 {
				each.role = described.Security[0]["token"][0]
			}
			all = append(all, each)
		}
	}
	require.Greater(s, len(all), 40)
	return all
}

func TestEveryOtherRouteAnswers401BeforeAnyOtherCheck(t *testing.T) {
	s := newSite(t)
	var open []string
	paths := []string{"/api", "/api/", "/api/nope", "/api//session", "/api/login/", "/api/%6cogin", "/assets/../api/session", "/ks/", "/ks/shop/", "/nope", "/assets", "/docs", "/openapi.yaml"}
	for _, each := range s.operations() {
		if each.role == "" {
			open = append(open, each.method+" "+each.path)
		} else {
			paths = append(paths, each.path)
		}
	}
	require.ElementsMatch(t, []string{"GET /healthz", "POST /api/login"}, open)
	for _, path := range paths {
		for _, method := range []string{"GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS"} {
			for _, headers := range [][]string{
				nil, {"Host", "other.example"}, {"Origin", "https://other.example", "Sec-Fetch-Site", "cross-site"}, {"Content-Type", "text/plain"},
				{"Authorization", "Bearer runnel_WRONG"}, {"Authorization", "Bearer"}, {"Cookie", "runnel_session" + s.url[strings.LastIndex(s.url, ":")+1:] + "=wrong"},
			} {
				answer := s.call("", method, path+"?limit=x&token="+s.secrets[token.Admin], "{not json", headers...)
				assert.Equal(t, 401, answer.status, "%s %s %v", method, path, headers)
			}
		}
	}
	for _, wrong := range [][2]string{{"GET", "/api/login"}, {"OPTIONS", "/api/login"}, {"POST", "/healthz"}, {"POST", "/openapi.json"}, {"POST", "/"}} {
		s.call("", wrong[0], wrong[1], nil).is(401)
	}
	s.call("", "GET", "/api/session", nil, "Accept", "text/html").is(401)
}

func TestWhatAnswersWithoutAToken(t *testing.T) {
	s := newSite(t)
	s.call("", "GET", "/healthz", nil).is(200, "ok")
	s.call("", "GET", "/assets/app.js", nil).is(200, "the app")
	s.call("", "GET", "/keyspaces/shop/runs/1", nil, "Accept", "text/html,*/*").is(200, "the index")
	index := s.call("", "GET", "/", nil).is(200, "the index")
	require.Contains(t, index.header.Get("Content-Security-Policy"), "default-src 'none'")
	require.NotContains(t, index.header.Get("Content-Security-Policy"), "unsafe")
}

func TestEachRouteNeedsItsRole(t *testing.T) {
	s := newSite(t)
	for _, each := range s.operations() {
		if each.role == token.Viewer {
			require.True(t, each.method == "GET" || each.path == "/api/logout", "a viewer may call %v", each)
		}
		for _, role := range token.Roles() {
			if each.role != "" && !role.Covers(each.role) {
				s.call(role, each.method, each.path, "{not json").is(403, "needs the role "+string(each.role))
			}
		}
	}
}

func TestBadRequestsWithAToken(t *testing.T) {
	s := newSite(t)
	s.call(token.Viewer, "GET", "/api/nope", nil).is(404, "no such route")
	require.Equal(t, "GET", s.call(token.Viewer, "PUT", "/api/session", nil).is(405).header.Get("Allow"))
	require.Equal(t, "GET, POST, PUT, DELETE", s.call(token.Viewer, "PATCH", "/api/schedules/nightly", nil).is(405).header.Get("Allow"))
	s.call(token.Viewer, "GET", "/api/keyspaces/no-dashes/runs", nil).is(422, "letters, digits")
	s.call(token.Viewer, "GET", "/api/keyspaces/shop/runs", nil).is(404)
	s.call(token.Viewer, "GET", "/api/keyspaces/shop/runs?limt=1", nil).is(422, "limt")
	s.call(token.Operator, "POST", "/api/keyspaces/shop/runs", "{").is(400)
	s.start(token.Operator, object{"script": "a.json", "text": strings.Repeat(" ", 4<<20)}).is(413)
	refused := s.start(token.Operator, object{"script": "orders.yaml", "pasword": "hunter2"}).is(422, "pasword")
	require.NotContains(t, refused.body, "hunter2")
}

func (s *site) login(role token.Role) (cookie string) {
	answer := s.call("", "POST", "/api/login", object{"token": s.secrets[role]}).is(200, `"role":"`+string(role))
	set, err := http.ParseSetCookie(answer.header.Get("Set-Cookie"))
	require.NoError(s, err)
	require.True(s, set.HttpOnly && set.SameSite == http.SameSiteStrictMode)
	require.NotContains(s, s.secrets[role], set.Value)
	return set.Name + "=" + set.Value
}

func TestSessions(t *testing.T) {
	s := newSite(t)
	s.call("", "POST", "/api/login", object{"token": "runnel_WRONG"}).is(401)
	first, second := s.login(token.Operator), s.login(token.Operator)
	s.call("", "GET", "/api/session", nil, "Cookie", first).is(200, `"name":"operator"`, `"hosts":[]`)
	s.call("", "POST", "/api/logout", nil, "Cookie", first).is(204)
	s.call("", "GET", "/api/session", nil, "Cookie", first).is(401)
	s.call("", "GET", "/api/session", nil, "Cookie", second).is(200)
	s.call(token.Admin, "DELETE", "/api/tokens/operator", nil).is(204)
	s.call("", "GET", "/api/session", nil, "Cookie", second).is(401)
}

func TestOtherSitesAndNamesAreRefused(t *testing.T) {
	s := newSite(t, func(o *webapi.Options) {
		o.PublicURLs, o.AllowedOrigins = []string{"https://etl.example"}, []string{"https://friend.example"}
	})
	cookie := s.login(token.Operator)
	validate := func(role token.Role, headers ...string) reply {
		return s.call(role, "POST", "/api/scripts/validate", orders(), append(headers, "Cookie", cookie)...)
	}
	validate("", "Origin", s.url).is(200)
	validate("", "Sec-Fetch-Site", "same-origin").is(200)
	validate("", "Origin", "http://127.0.0.1:1").is(403, "another site")
	validate("", "Sec-Fetch-Site", "same-site").is(403, "another site")
	validate("", "Origin", "https://friend.example").is(403, "another site")
	validate(token.Operator, "Origin", "https://other.example").is(403, "another site")
	shared := validate(token.Operator, "Origin", "https://friend.example").is(200).header
	require.Equal(t, "https://friend.example", shared.Get("Access-Control-Allow-Origin"))
	require.Empty(t, shared.Get("Access-Control-Allow-Credentials"))
	preflight := s.call("", "OPTIONS", "/ks/shop/run", nil, "Origin", "https://friend.example").is(204).header
	require.Equal(t, "GET, POST, PUT, DELETE", preflight.Get("Access-Control-Allow-Methods"))
	s.call("", "OPTIONS", "/ks/shop/run", nil, "Origin", "https://other.example").is(401)

	validate(token.Operator, "Host", "other.example").is(403, "--public-url")
	s.call("", "GET", "/", nil, "Host", "other.example").is(403)
	s.call("", "POST", "/api/login", object{"token": s.secrets[token.Viewer]}, "Origin", "https://other.example").is(403)
	proxied := s.call("", "POST", "/api/login", object{"token": s.secrets[token.Viewer]}, "Host", "etl.example").is(200)
	require.Contains(t, proxied.header.Get("Set-Cookie"), "Secure")
}

func TestTokensAreHashedAuditedAndNamed(t *testing.T) {
	s := newSite(t)
	created := decode[webapi.NewToken](s.call(token.Admin, "POST", "/api/tokens", object{"name": "ann", "role": "operator"}).is(201))
	s.call(token.Admin, "POST", "/api/tokens", object{"name": "Ann", "role": "viewer"}).is(409)
	s.call(token.Admin, "POST", "/api/tokens", object{"name": "a b", "role": "viewer"}).is(422)
	s.call(token.Admin, "POST", "/api/tokens", object{"name": "bo", "role": "root"}).is(422)
	s.call(token.Admin, "DELETE", "/api/tokens/nobody", nil).is(404)
	require.NotContains(t, s.call(token.Admin, "GET", "/api/tokens", nil).is(200, `"ann"`).body, created.Secret)
	records, err := s.store.List(t.Context(), "web/tokens", "", 0)
	require.NoError(t, err)
	require.Len(t, records, 4)
	for _, record := range records {
		require.NotContains(t, record.Name+string(record.Value), strings.TrimPrefix(created.Secret, "runnel_"))
	}

	s.secrets[token.Operator] = created.Secret
	require.Equal(t, "ann", s.run(orders()).User)
	s.call(token.Admin, "DELETE", "/api/tokens/ann", nil).is(204)
	s.start(token.Operator, orders()).is(401)
	var trail []string
	for _, entry := range get[webapi.AuditPage](s, "/api/audit?limit=3").Entries {
		trail = append(trail, entry.User+": "+entry.Action+" "+entry.Detail)
	}
	require.Equal(t, []string{"admin: revoke token ann", "ann: start orders.yaml", "admin: create token ann (operator)"}, trail)
}

// nextEvent returns the data of a stream's next event.
func nextEvent(t *testing.T, stream *bufio.Reader) string {
	for {
		line, err := stream.ReadString('\n')
		require.NoError(t, err)
		if data, found := strings.CutPrefix(line, "data: "); found {
			return data
		}
	}
}

func TestRevokingElsewhereEndsAStream(t *testing.T) {
	s := newSite(t)
	response := s.open(token.Viewer, "GET", "/api/overview/stream", nil)
	defer func() { _ = response.Body.Close() }()
	stream := bufio.NewReader(response.Body)
	require.Contains(t, nextEvent(t, stream), `"keyspaces":[]`)
	require.NoError(t, s.tokens.Revoke(t.Context(), "viewer", run.Actor{}))
	_, err := io.ReadAll(stream)
	require.NoError(t, err)
}

func TestShutdownEndsStreamsCleanly(t *testing.T) {
	s := newSite(t)
	response := s.open(token.Viewer, "GET", "/api/overview/stream", nil)
	defer func() { _ = response.Body.Close() }()
	s.stop()
	_, err := io.ReadAll(response.Body)
	require.NoError(t, err, "the connection was cut, not ended")
}
