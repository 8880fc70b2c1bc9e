package webapi

import (
	"io/fs"
	"net/http"
	"slices"
	"strings"
)

const indexFile = "index.html"

// staticFile returns the file of the interface that a request asks for, if any.
// A browser that opens any page outside the API gets index.html, which shows the view for its path.
func (s *Server) staticFile(request *http.Request) string {
	name := strings.TrimPrefix(request.URL.Path, "/")
	first, _, _ := strings.Cut(name, "/")
	if !isRead(request) || isOpen(request) || slices.Contains([]string{"api", "ks"}, first) {
		return ""
	}
	if file, err := fs.Stat(s.options.UI, name); err == nil && !file.IsDir() {
		return name
	}
	if name == "" || strings.Contains(request.Header.Get("Accept"), "text/html") {
		return indexFile
	}
	return ""
}

func (s *Server) serveStatic(reply http.ResponseWriter, request *http.Request, name string) {
	if strings.HasPrefix(name, "assets/") { // Their names hold a hash of their content.
		reply.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeFileFS(reply, request, s.options.UI, name)
}
