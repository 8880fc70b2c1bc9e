package webapi

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/webapi/token"
)

const (
	archiveType     = "application/x-tar"
	maxArchiveBytes = 64 << 30
)

type importQuery struct {
	Keyspace string `query:"keyspace" doc:"By default the one that the run came from."`
}

// Imported is a run that was restored from an archive.
type Imported struct {
	Run run.Summary `json:"run"`
	New bool        `json:"new" doc:"False if the keyspace had the archive's run already."`
}

func (s *Server) archiveRoutes() {
	handle(s, route{id: "exportRun", pattern: "GET " + runPath + "/export", role: token.Operator, content: fileContent(archiveType), summary: "Download a run as one archive"}, s.exportRun)
	answer(s, route{id: "importRun", pattern: "POST /api/import", role: token.Admin, slow: true, upload: archiveType,
		summary: "Restore an archive as a run that has ended"}, s.importRun)
}

func (s *Server) exportRun(ctx context.Context, input *InRun) (*huma.StreamResponse, error) {
	by := actor(ctx, "")
	return s.download(fmt.Sprintf("%s-%d.tar", input.Keyspace, input.Run), archiveType, func(ctx context.Context, out io.Writer) error {
		return s.engine.Export(ctx, input.ref(), out, by)
	}), nil
}

func (s *Server) importRun(ctx context.Context, query *importQuery) (imported Imported, err error) {
	archive := bufio.NewReaderSize(callerOf(ctx).largeBody(maxArchiveBytes), 1<<20)
	imported.Run, imported.New, err = s.engine.Import(ctx, query.Keyspace, archive, actor(ctx, ""))
	if errors.As(err, new(*http.MaxBytesError)) {
		err = problemf(http.StatusRequestEntityTooLarge, "the archive has more than %d bytes; import it with the toolbelt", int64(maxArchiveBytes))
	}
	return imported, err
}
