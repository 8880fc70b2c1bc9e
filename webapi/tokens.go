package webapi

import (
	"context"
	"net/http"

	"github.com/runnel-etl/runnel/webapi/token"
)

// TokenRequest says what token to create.
type TokenRequest struct {
	Name    string     `json:"name"`
	Role    token.Role `json:"role"`
	Queries []string   `json:"queries,omitempty" doc:"With the role query: the only queries that it may call."`
}

// NewToken is a token and its secret.
type NewToken struct {
	token.Token
	Secret string `json:"secret" doc:"It is shown only this once."`
}

type tokenPath struct {
	Name string `path:"name"`
}

func (s *Server) tokenRoutes() {
	tokens := s.options.Tokens
	answer(s, route{id: "listTokens", pattern: "GET /api/tokens", role: token.Admin, summary: "List the tokens"},
		func(ctx context.Context, _ *nothing) ([]token.Token, error) { return tokens.List(ctx) })
	answer(s, route{id: "createToken", pattern: "POST /api/tokens", role: token.Admin, status: http.StatusCreated, summary: "Create a token"},
		func(ctx context.Context, input *struct{ Body TokenRequest }) (NewToken, error) {
			created, secret, err := tokens.Create(ctx, input.Body.Name, input.Body.Role, actor(ctx, ""), input.Body.Queries...)
			return NewToken{created, secret}, err
		})
	perform(s, route{id: "revokeToken", pattern: "DELETE /api/tokens/{name}", role: token.Admin, summary: "Revoke a token, and end its sessions"},
		func(ctx context.Context, input *tokenPath) error {
			return tokens.Revoke(ctx, input.Name, actor(ctx, ""))
		})
}
