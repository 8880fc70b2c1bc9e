package webapi

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/webapi/token"
)

// An operator may run the Python of a script under the roots, so saving must not be a way to put one there.
// What plainly has Python is refused. Since pasted parameters can hide it, the store also remembers every
// text that an operator has saved, and vet treats a file that holds one as if it had come in the request.

// operatorTextsPartition has a record named by the hash of each text that an operator saved and no admin has since.
const operatorTextsPartition = "scripts/saved-by-operators/1"

// SavedScript is a script's file.
type SavedScript struct {
	Text      string `json:"text" doc:"With the secrets of its URLs hidden. They come back when it is saved."`
	Version   string `json:"version" doc:"Empty if there is no such file yet."`
	Directory string `json:"directory" doc:"Its folder."`
}

// SaveRequest is a script's new text.
type SaveRequest struct {
	Script  string `json:"script" minLength:"1" doc:"A path under the roots."`
	Text    string `json:"text" minLength:"1"`
	Version string `json:"version,omitempty" doc:"That of the file which was edited. Without it, there must be no file yet."`
}

type pathQuery struct {
	Path string `query:"path" required:"true" minLength:"1" doc:"A path under the roots."`
}

func (s *Server) savingRoutes() {
	answer(s, route{id: "openScript", pattern: "GET /api/scripts/file", role: token.Operator, summary: "Give a script's text and version, to edit it"}, s.openScript)
	answer(s, route{id: "saveScript", pattern: "POST /api/scripts/file", role: token.Operator, summary: "Save a script, unless its file has changed"}, s.saveScript)
}

// readSaved returns the text of a script under the roots, or nil if there is no such file.
func (s *Server) readSaved(ctx context.Context, name string) (*string, error) {
	if _, err := s.resolveLocal(name); err != nil {
		return nil, err
	}
	text, err := s.readDocument(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return &text, err
}

func hashOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// versionOf covers no secret, which could be guessed from it. None is lost to that: a save takes them from the file as it is then.
func versionOf(text *string) string {
	if text == nil {
		return ""
	}
	return hashOf(location.Redact(*text))
}

func (s *Server) describeSaved(name string, text *string) SavedScript {
	path, _ := s.resolve(name)
	saved := SavedScript{Version: versionOf(text), Directory: s.shorten(filepath.Dir(path))}
	if text != nil {
		saved.Text = location.Redact(*text)
	}
	return saved
}

func (s *Server) openScript(ctx context.Context, query *pathQuery) (SavedScript, error) {
	text, err := s.readSaved(ctx, query.Path)
	if err != nil {
		return SavedScript{}, err
	}
	if text != nil && !utf8.ValidString(*text) {
		return SavedScript{}, problemf(http.StatusUnprocessableEntity, "%s is not UTF-8 text; save it as UTF-8 to edit it here", query.Path)
	}
	return s.describeSaved(query.Path, text), nil
}

func restoreSecrets(edited, saved string) (string, error) {
	if edited == location.Redact(saved) {
		return saved, nil
	}
	text, err := location.Restore(edited, saved)
	return text, blameInput(err)
}

func (s *Server) saveScript(ctx context.Context, input *struct{ Body SaveRequest }) (SavedScript, error) {
	request := input.Body
	s.saving.Lock()
	defer s.saving.Unlock()
	old, err := s.readSaved(ctx, request.Script)
	if err != nil {
		return SavedScript{}, err
	}
	if err := checkReplaces(request, old); err != nil {
		return SavedScript{}, err
	}
	var secrets string
	if old != nil {
		secrets = *old
	}
	text, err := restoreSecrets(request.Text, secrets)
	if err != nil {
		return SavedScript{}, err
	}
	if old == nil || text != *old {
		err = s.writeScript(ctx, request.Script, text, old != nil)
	}
	return s.describeSaved(request.Script, &text), err
}

func checkReplaces(request SaveRequest, old *string) error {
	switch {
	case old != nil && request.Version == "":
		return problemf(http.StatusConflict, "there is already a file %s", request.Script)
	case old == nil && request.Version != "":
		return problemf(http.StatusConflict, "someone has removed %s since it was opened", request.Script)
	case versionOf(old) != request.Version:
		return problemf(http.StatusConflict, "someone has changed %s since it was opened", request.Script)
	case old != nil && strings.TrimSpace(*old) != "" && !nodesKey().MatchString(*old):
		return problemf(http.StatusForbidden, "%s is not a script, so it cannot be replaced by one", request.Script)
	}
	return nil
}

func (s *Server) writeScript(ctx context.Context, name, text string, replace bool) error {
	path, _ := s.resolve(name)
	if !nodesKey().MatchString(text) {
		return problemf(http.StatusUnprocessableEntity, `only a script can be saved, and this text has no "nodes"`)
	}
	if err := s.noteAuthor(ctx, name, text); err != nil {
		return err
	}
	if err := s.files.SaveScript(path, text, scriptSuffixes, replace); err != nil {
		return explainTaken(err, name)
	}
	return s.engine.Audit(ctx, run.AuditEntry{Action: "save", Actor: actor(ctx, ""), Detail: s.shorten(path)})
}

func explainTaken(err error, name string) error {
	if errors.Is(err, fs.ErrExist) {
		return problemf(http.StatusConflict, "there is already a file %s", name)
	}
	return blameInput(err)
}

// noteAuthor refuses what the caller may not save, and records whether an admin stands behind the text.
func (s *Server) noteAuthor(ctx context.Context, name, text string) error {
	records := s.options.Tokens.Records
	if callerOf(ctx).Role.Covers(token.Admin) {
		return records.Delete(ctx, operatorTextsPartition, hashOf(text))
	}
	reporter := script.NewReporter()
	root := script.ParseDocument(name, []byte(text), reporter)
	if root == nil {
		return reporter.Diagnostics()
	}
	reportForeignKeys(root, reporter)
	if loaded, _ := script.Load(&script.Source{URL: name, Text: text}); loaded != nil {
		for _, n := range loaded.Nodes {
			if n.Kind.Value == pythonKind {
				reporter.For(n.Name).Errorf(n.Span, "only an admin can save a script that uses Python")
			}
		}
		(&submission{ownText: true}).reportEmail(loaded, reporter)
	}
	if refusals := reporter.Diagnostics(); refusals.Err() != nil {
		return scriptProblem(http.StatusForbidden, refusals)
	}
	return records.Put(ctx, operatorTextsPartition, hashOf(text), []byte(callerOf(ctx).Name))
}

// reportForeignKeys keeps a saved file from also serving as settings or parameters, Runnel's or another program's.
func reportForeignKeys(root *script.Value, reporter *script.Reporter) {
	for _, member := range root.Members {
		if !slices.ContainsFunc(script.TopKeys(), func(s script.Setting) bool { return strings.EqualFold(s.Key, member.Name.Value) }) {
			reporter.Errorf(member.Name.Span, "only an admin can save a script with the unknown key %q", member.Name.Value)
		}
	}
}

// savedByOperator reports whether a text was put under the roots by someone who may not submit code.
func (s *Server) savedByOperator(ctx context.Context, text string) (bool, error) {
	_, err := s.options.Tokens.Records.Get(ctx, operatorTextsPartition, hashOf(text))
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}
