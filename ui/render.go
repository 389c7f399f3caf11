package ui

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"log/slog"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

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
		"label":    labelName,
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

type problemPage struct {
	Message string
	Passing bool // a server's fault, which asking again may get past
}

func (s *Site) showProblem(w http.ResponseWriter, r *http.Request, err error) {
	status := statusOf(err)
	f := frame{Title: "That did not work", Page: problemPage{Message: err.Error()}}
	switch status {
	case http.StatusNotFound:
		f.Title = "Not found"
	case http.StatusServiceUnavailable:
		f.Title = "The archive is not available"
		if r.Method == http.MethodGet {
			f.Page, f.Poll, f.Every = problemPage{err.Error(), true}, r.URL.RequestURI(), 2*pollBusy
		}
	}
	f.Anonymous = r.URL.Path == "/login"
	s.render(w, status, "problem", f)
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

func labelName(label string) string { return cmp.Or(label, "(no label)") }

// span words a length of time in its largest fitting unit.
func span(d time.Duration) string {
	count, unit := max(0, d.Seconds()), "second"
	switch {
	case d >= 47*time.Hour+30*time.Minute:
		count, unit = d.Hours()/24, "day"
	case d >= 2*time.Hour:
		count, unit = d.Hours(), "hour"
	case d >= 2*time.Minute:
		count, unit = d.Minutes(), "minute"
	case d < time.Second:
		return "under a second"
	}
	if int(count+0.5) != 1 {
		unit += "s"
	}
	return fmt.Sprintf("%d %s", int(count+0.5), unit)
}

// openers are the words with which messages begin. Any other may be a name, which must keep its case.
var openers = strings.Fields("a an cannot count estimate it its list no nothing read that the there this")

var command = regexp.MustCompile("`(coldgraph [^`]*)`")

// sentence sets a message, which is worded for a terminal, as a sentence with its `commands` marked.
func sentence(message string) template.HTML {
	if first, _, _ := strings.Cut(message, " "); slices.Contains(openers, first) {
		message = strings.ToUpper(message[:1]) + message[1:]
	}
	if !strings.HasSuffix(message, "?") && !strings.HasSuffix(message, ".") {
		message += "."
	}
	return template.HTML(command.ReplaceAllString(template.HTMLEscapeString(message), "<code>$1</code>"))
}
