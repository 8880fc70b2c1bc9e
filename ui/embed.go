// Package ui holds the built web interface, so that the binary needs no other file.
package ui

import (
	"embed"
	"io/fs"
)

//go:embed all:dist
var built embed.FS

// Files returns index.html and all that it loads.
func Files() fs.FS {
	files, _ := fs.Sub(built, "dist") // It refuses only a malformed name.
	return files
}
