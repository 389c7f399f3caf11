package ui

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"strings"
	"time"
)

//go:embed static
var staticFiles embed.FS

const cacheForAWeek = "private, max-age=604800"

// hashStaticFiles returns a short hash of the static files. It is part of their URLs, so that browsers may cache them.
func hashStaticFiles() string {
	hash := sha256.New()
	names, _ := fs.Glob(staticFiles, "static/*") // Reading embedded files cannot fail.
	for _, name := range names {
		content, _ := staticFiles.ReadFile(name)
		hash.Write(content)
	}
	return fmt.Sprintf("%.6x", hash.Sum(nil))
}

func serveStatic(w http.ResponseWriter, r *http.Request) error {
	content, err := staticFiles.ReadFile(strings.TrimPrefix(r.URL.Path, "/"))
	if err != nil {
		return refuse(http.StatusNotFound, "there is no file %.100q", r.URL.Path)
	}
	w.Header().Set("Cache-Control", cacheForAWeek)
	http.ServeContent(w, r, r.URL.Path, time.Time{}, bytes.NewReader(content))
	return nil
}
