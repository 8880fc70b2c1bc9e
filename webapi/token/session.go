package token

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"
)

const (
	sessionsPartition = "web/sessions"
	// SessionLifetime is how long a browser stays logged in.
	SessionLifetime = 7 * 24 * time.Hour
)

// session stands for a token in a browser. A browser sends its cookies to every
// port of a host, so they must not hold the token itself.
type session struct {
	// Token is the hash of the token's secret.
	Token   string    `json:"token"`
	Expires time.Time `json:"expires"`
}

func (s session) expired() bool { return time.Now().After(s.Expires) }

// Login exchanges a token's secret for a session's, and clears away the sessions that have expired.
func (k Keeper) Login(ctx context.Context, secret string) (holder Token, sessionSecret string, err error) {
	if holder, err = k.Check(ctx, secret); err != nil {
		return Token{}, "", err
	}
	if holder.Role == Query {
		return Token{}, "", fmt.Errorf("%w: a token with the role query cannot log in", ErrRefused)
	}
	sessions, err := list[session](ctx, k, sessionsPartition)
	for key, each := range sessions {
		if each.expired() {
			err = errors.Join(err, k.Records.Delete(ctx, sessionsPartition, key))
		}
	}
	if err != nil {
		return Token{}, "", err
	}
	sessionSecret = rand.Text()
	opened := session{Token: hash(secret), Expires: time.Now().UTC().Add(SessionLifetime)}
	return holder, sessionSecret, put(ctx, k, sessionsPartition, hash(sessionSecret), opened)
}

// CheckSession returns the token that a session stands for.
func (k Keeper) CheckSession(ctx context.Context, sessionSecret string) (Token, error) {
	found, err := get[session](ctx, k, sessionsPartition, hash(sessionSecret))
	if err != nil {
		return Token{}, err
	}
	if found.expired() {
		return Token{}, ErrRefused
	}
	return get[Token](ctx, k, tokensPartition, found.Token)
}

// Logout ends a session.
func (k Keeper) Logout(ctx context.Context, sessionSecret string) error {
	return k.Records.Delete(ctx, sessionsPartition, hash(sessionSecret))
}
