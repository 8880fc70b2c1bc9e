package webapi

import (
	"context"
	"errors"
	"net/http"
	"path/filepath"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/webapi/token"
)

const (
	filesPath      = "/api/files"
	maxUploadBytes = 4 << 30
	mostDataFiles  = 5_000
)

// packedSuffixes end the names of data files that can be read, but not written.
var packedSuffixes = []string{".zip", ".tar", ".tgz", ".bz2", ".xlsm"}

// FileList is the data files under the roots.
type FileList struct {
	Files     []DataFile `json:"files"`
	Truncated bool       `json:"truncated" doc:"The roots hold too many files to list them all."`
}

// DataFile is a data file under the roots.
type DataFile struct {
	Path  string `json:"path" doc:"Relative if it is under the first root."`
	URL   string `json:"url" doc:"What a script in the directory calls it."`
	Bytes int64  `json:"bytes"`
}

type filesQuery struct {
	Directory string `query:"directory" default:"." doc:"The folder of the script that is to read them."`
}

func (s *Server) uploadRoutes() {
	answer(s, route{id: "listFiles", pattern: "GET " + filesPath, role: token.Operator, summary: "List the data files under the roots"}, s.listFiles)
	perform(s, route{id: "uploadFile", pattern: "POST " + filesPath, role: token.Operator, slow: true, upload: "application/octet-stream",
		summary: "Add a data file under the roots, unless its name is taken"}, s.uploadFile)
}

func (s *Server) listFiles(ctx context.Context, query *filesQuery) (list FileList, err error) {
	directory, err := s.resolveLocal(query.Directory)
	if err != nil {
		return list, err
	}
	list.Truncated, err = s.walkRoots(ctx, mostDataFiles, func(path string) bool {
		if s.files.Allows(path, !hasSuffix(path, packedSuffixes...)) != nil {
			return false
		}
		version, err := s.files.Stat(ctx, path)
		if err != nil || hasSuffix(path, scriptSuffixes...) && s.sniff(ctx, path) != holdsOther {
			return false
		}
		file := DataFile{Path: s.shorten(path), URL: filepath.ToSlash(path), Bytes: version.Size}
		if relative, err := filepath.Rel(directory, path); err == nil && (filepath.IsLocal(relative) || file.Path != file.URL) {
			file.URL = filepath.ToSlash(relative)
		}
		list.Files = append(list.Files, file)
		return true
	})
	return list, err
}

func (s *Server) uploadFile(ctx context.Context, query *pathQuery) error {
	path, err := s.resolveLocal(query.Path)
	if err != nil {
		return err
	}
	who := callerOf(ctx)
	tooLarge := problemf(http.StatusRequestEntityTooLarge, "an upload may have %d GiB; copy a larger file under the roots", maxUploadBytes>>30)
	if who.request.ContentLength > maxUploadBytes {
		return tooLarge
	}
	switch err := s.files.Upload(ctx, path, who.largeBody(maxUploadBytes)); {
	case errors.As(err, new(*http.MaxBytesError)):
		return tooLarge
	case err != nil:
		return explainTaken(err, query.Path)
	}
	return s.engine.Audit(ctx, run.AuditEntry{Action: "upload", Actor: actor(ctx, ""), Detail: s.shorten(path)})
}
