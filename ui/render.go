package ui

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/config/when"
)

//go:embed templates static
var files embed.FS

// How soon an open page asks again.
const (
	pollBusy = 1500 * time.Millisecond
	pollIdle = 10 * time.Second
)

// A frame is what surrounds a page.
type frame struct {
	Title     string
	Tab       string // the path of the tab that it belongs to
	Anonymous bool
	// Poll is the path from which the parts marked data-live are renewed, so often.
	Poll  string
	Every time.Duration
	Page  any
}

func pace(busy bool) time.Duration {
	if busy {
		return pollBusy
	}
	return pollIdle
}

// pages holds each page's template, with the frame and the parts that all share.
type pages map[string]*template.Template

func (s *Site) parsePages() pages {
	parsed, stamp := pages{}, staticStamp()
	shared := template.Must(template.New("").Funcs(template.FuncMap{
		"link":     s.link,
		"static":   func(name string) string { return s.link("/static/" + name + "?v=" + stamp) },
		"prefix":   func() string { return s.Prefix },
		"version":  func() string { return s.Version },
		"zone":     s.Zone.String,
		"date":     func(t time.Time) string { return when.Describe(t, s.Zone) },
		"minute":   func(t time.Time) string { return t.In(s.Zone).Format("2 Jan 2006, 15:04") },
		"day":      func(t time.Time) string { return t.In(s.Zone).Format("2 Jan 2006") },
		"until":    func(t time.Time) string { return span(time.Until(t)) },
		"span":     span,
		"count":    humanize.Comma,
		"sum":      func(a, b int64) int64 { return a + b },
		"percent":  func(fraction float64) int { return int(100 * fraction) },
		"label":    format.LabelName,
		"sentence": sentence,
	}).ParseFS(files, "templates/frame.html", "templates/parts.html"))
	for _, name := range []string{"login", "problem", "snapshots", "extend", "new", "archive", "run"} {
		parsed[name] = template.Must(template.Must(shared.Clone()).ParseFS(files, "templates/"+name+".html"))
	}
	return parsed
}

func (s *Site) render(w http.ResponseWriter, status int, page string, f frame) {
	execute(w, status, s.pages[page].Lookup("frame"), f)
}

func execute(w http.ResponseWriter, status int, t *template.Template, data any) {
	var text bytes.Buffer
	if err := t.Execute(&text, data); err != nil {
		slog.Error("a page cannot be drawn", "error", err)
		http.Error(w, "This page cannot be drawn; the log of coldgraph says why.", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = text.WriteTo(w)
}

func (s *Site) redirect(w http.ResponseWriter, r *http.Request, path string) error {
	http.Redirect(w, r, s.link(path), http.StatusSeeOther)
	return nil
}

// staticStamp changes with the static files, so that browsers may keep them.
func staticStamp() string {
	sum := sha256.New()
	names, _ := fs.Glob(files, "static/*")
	for _, name := range names {
		content, _ := files.ReadFile(name)
		sum.Write(content)
	}
	return fmt.Sprintf("%.6x", sum.Sum(nil))
}

func serveStatic(w http.ResponseWriter, r *http.Request) error {
	content, err := files.ReadFile(strings.TrimPrefix(r.URL.Path, "/"))
	if err != nil {
		return refuse(http.StatusNotFound, "there is no file %.100q", r.URL.Path)
	}
	w.Header().Set("Cache-Control", "private, max-age=604800")
	http.ServeContent(w, r, r.URL.Path, time.Time{}, bytes.NewReader(content))
	return nil
}
