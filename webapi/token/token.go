// Package token keeps the named tokens of the web API, and the browser sessions made from them.
//
// The store holds only hashes of secrets, which are random and too long to
// guess. Nothing is cached here, so a revocation binds every server at once.
package token

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/runnel-etl/runnel/pkg/query"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/store"
)

const (
	// format is the version of the stored records.
	format          = 1
	tokensPartition = "web/tokens"
	// prefix lets people and secret scanners recognize a token.
	prefix      = "runnel_"
	longestName = 64

	auditTimeout = 30 * time.Second
)

var (
	// ErrRefused means that a secret is unknown, revoked or expired.
	ErrRefused = errors.New("the token is unknown, revoked or expired")
	// ErrTaken means that another token has the name.
	ErrTaken = errors.New("a token of that name exists")
)

// Role says what a token may do. Each role may do all that the one before may.
type Role string

// The roles.
const (
	Viewer   Role = "viewer"
	Operator Role = "operator"
	Admin    Role = "admin"
	// Query may call published queries, as all the others may, and do nothing else.
	Query Role = "query"
)

// Roles returns the roles of people, the weakest first. Query is weaker still.
func Roles() []Role { return []Role{Viewer, Operator, Admin} }

// Covers reports whether the role may do what needs another.
func (r Role) Covers(needed Role) bool {
	return slices.Index(Roles(), r) >= slices.Index(Roles(), needed)
}

// Token is all that is known of a token, which does not include its secret.
type Token struct {
	Name      string    `json:"name"`
	Role      Role      `json:"role"`
	Created   time.Time `json:"created"`
	CreatedBy string    `json:"created_by,omitempty"`
	Queries   []string  `json:"queries,omitempty" doc:"If there are any, the only queries that a token with the role query may call."`
}

// MayCall reports whether the token may call a published query.
func (t *Token) MayCall(name string) bool {
	return len(t.Queries) == 0 || slices.Contains(t.Queries, name)
}

// Rights returns the token's role, and any queries that it is limited to.
func (t *Token) Rights() string {
	return strings.TrimSpace(string(t.Role) + " " + strings.Join(t.Queries, ","))
}

// Keeper creates, checks and revokes tokens. It is safe for concurrent use.
type Keeper struct {
	Records store.Records
	// Audit adds to the audit trail.
	Audit func(context.Context, run.AuditEntry) error
}

var validName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._@-]*$`) })

// Create makes a token and returns its secret, which cannot be had again. Only the role Query takes queries.
func (k Keeper) Create(ctx context.Context, name string, role Role, by run.Actor, queries ...string) (created Token, secret string, err error) {
	if !validName().MatchString(name) || len(name) > longestName {
		return Token{}, "", fmt.Errorf("%w: a token's name has 1 to %d ASCII letters, digits and . _ @ -, and starts with a letter or digit", run.ErrInvalid, longestName)
	}
	if err := checkRights(role, queries); err != nil {
		return Token{}, "", fmt.Errorf("%w: %w", run.ErrInvalid, err)
	}
	if holders, err := k.named(ctx, name); err != nil {
		return Token{}, "", err
	} else if len(holders) > 0 {
		return Token{}, "", fmt.Errorf("%w: revoke %q first, or choose another name", ErrTaken, name)
	}
	created, secret = Token{Name: name, Role: role, Created: time.Now().UTC(), CreatedBy: by.User, Queries: queries}, prefix+rand.Text()
	// The entry comes first, so that no token can exist without one.
	if err := k.Audit(ctx, run.AuditEntry{Action: "create token", Actor: by, Detail: fmt.Sprintf("%s (%s)", name, created.Rights())}); err != nil {
		return Token{}, "", err
	}
	return created, secret, put(ctx, k, tokensPartition, hash(secret), created)
}

func checkRights(role Role, queries []string) (err error) {
	switch {
	case role == Query:
	case !slices.Contains(Roles(), role):
		return fmt.Errorf("the role %q is not viewer, operator or admin, nor query", role)
	case len(queries) > 0:
		return fmt.Errorf("only the role query can be limited to some queries; a %s can read their datasets anyway", role)
	}
	for _, name := range queries {
		err = errors.Join(err, query.CheckName(name))
	}
	return err
}

// List returns the tokens, sorted by name.
func (k Keeper) List(ctx context.Context) ([]Token, error) {
	stored, err := list[Token](ctx, k, tokensPartition)
	tokens := make([]Token, 0, len(stored))
	for _, each := range stored {
		tokens = append(tokens, each)
	}
	slices.SortFunc(tokens, func(a, b Token) int { return strings.Compare(a.Name, b.Name) })
	return tokens, err
}

// Revoke ends a token and its sessions.
func (k Keeper) Revoke(ctx context.Context, name string, by run.Actor) error {
	holders, err := k.named(ctx, name)
	if err != nil {
		return err
	}
	if len(holders) == 0 {
		return fmt.Errorf("token %q: %w", name, run.ErrNotFound)
	}
	for _, key := range holders {
		err = errors.Join(err, k.Records.Delete(ctx, tokensPartition, key))
	}
	if err != nil {
		return err
	}
	// A caller that hangs up, or that has just revoked its own token, must not keep this out of the trail.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), auditTimeout)
	defer cancel()
	return k.Audit(ctx, run.AuditEntry{Action: "revoke token", Actor: by, Detail: name})
}

// Check returns the token that has a secret.
func (k Keeper) Check(ctx context.Context, secret string) (Token, error) {
	return get[Token](ctx, k, tokensPartition, hash(secret))
}

// named returns the keys of the tokens of a name, in any case. Two that were created at the same moment may share one.
func (k Keeper) named(ctx context.Context, name string) (keys []string, err error) {
	stored, err := list[Token](ctx, k, tokensPartition)
	for key, each := range stored {
		if strings.EqualFold(each.Name, name) {
			keys = append(keys, key)
		}
	}
	return keys, err
}

func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

type record[T any] struct {
	Format int `json:"format"`
	Value  T   `json:"value"`
}

func put[T any](ctx context.Context, k Keeper, partition, key string, value T) error {
	data, err := json.Marshal(record[T]{format, value})
	if err != nil {
		return err
	}
	return k.Records.Put(ctx, partition, key, data)
}

func get[T any](ctx context.Context, k Keeper, partition, key string) (value T, err error) {
	data, err := k.Records.Get(ctx, partition, key)
	if errors.Is(err, store.ErrNotFound) {
		err = ErrRefused
	}
	if err != nil {
		return value, err
	}
	return decode[T](data)
}

func list[T any](ctx context.Context, k Keeper, partition string) (map[string]T, error) {
	records, err := k.Records.List(ctx, partition, "", 0)
	values := make(map[string]T, len(records))
	for i := 0; i < len(records) && err == nil; i++ {
		values[records[i].Name], err = decode[T](records[i].Value)
	}
	return values, err
}

func decode[T any](data []byte) (T, error) {
	var stored record[T]
	err := json.Unmarshal(data, &stored)
	if stored.Format > format {
		err = fmt.Errorf("a token has format %d, and this Runnel knows formats up to %d: upgrade Runnel", stored.Format, format)
	}
	return stored.Value, err
}
