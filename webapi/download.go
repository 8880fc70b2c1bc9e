package webapi

import (
	"cmp"
	"context"
	"io"
	"mime"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/runnel-etl/runnel/pkg/inspect"
)

// fileContent describes a reply that is a file.
func fileContent(mediaTypes ...string) map[string]*huma.MediaType {
	content := map[string]*huma.MediaType{}
	for _, mediaType := range mediaTypes {
		content[mediaType] = &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}
	}
	return content
}

// download replies with a file. A failure after its first byte breaks the connection, so that half a file cannot pass for a whole one.
func (s *Server) download(name, mediaType string, write func(context.Context, io.Writer) error) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(exchange huma.Context) {
		_, reply := humago.Unwrap(exchange)
		reply.Header().Set("Content-Type", mediaType)
		reply.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
		out := &downloadWriter{ctx: exchange.Context(), reply: patientWriter{reply}}
		err := write(out.ctx, out)
		if err == nil {
			return
		}
		problem := s.explain(out.ctx, exchange.Operation().OperationID, err)
		if out.begun {
			panic(http.ErrAbortHandler)
		}
		reply.Header().Del("Content-Disposition")
		writeProblem(reply, problem)
	}}
}

type downloadWriter struct {
	ctx   context.Context
	reply io.Writer
	begun bool
}

func (w *downloadWriter) Write(data []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	w.begun = true
	return w.reply.Write(data)
}

func (s *Server) downloadSelection(name string, selection *inspect.Selection, format inspect.Format) *huma.StreamResponse {
	format, mediaType, suffix := cmp.Or(format, inspect.CSV), "text/csv; charset=utf-8", "csv"
	if format == inspect.NDJSON {
		mediaType, suffix = "application/x-ndjson", "ndjson"
	}
	return s.download(name+"."+suffix, mediaType, func(ctx context.Context, out io.Writer) error {
		_, err := selection.Write(ctx, out, format, 0, 0)
		return err
	})
}
