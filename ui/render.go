package ui

import (
	"bytes"
	"embed"
	"html/template"
	"log/slog"
	"net/http"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/internal/words"
	"github.com/coldgraph/coldgraph/ui/auth"
)

//go:embed templates
var templateFiles embed.FS

// pageNames are the files in the folder templates that each define one page.
var pageNames = []string{
	"login", "problem", "snapshots", "extend", "access", "link", "new", "archive", "run", "audit",
}

// How often an open page refreshes itself.
const (
	pollWhileBusy = 1500 * time.Millisecond
	pollWhileDown = 3 * time.Second
	pollWhileIdle = 10 * time.Second
)

// A frame is the data of templates/frame.html, which surrounds every page.
type frame struct {
	Title  string
	Tab    string      // the path of the tab that the page belongs to
	Person auth.Person // who is looking; render sets it
	// PollPath, if set, is where live.js fetches the elements marked data-live from, every PollInterval.
	PollPath     string
	PollInterval time.Duration
	Page         any // the data of the page's own template
}

// Anonymous leaves out all that only a logged-in visitor may see.
func (f frame) Anonymous() bool { return f.Person.Role == "" }

func pollInterval(busy bool) time.Duration {
	if busy {
		return pollWhileBusy
	}
	return pollWhileIdle
}

// parseTemplates returns each page's template, together with the frame and the parts that pages share.
func (s *Site) parseTemplates() map[string]*template.Template {
	shared := template.New("").Funcs(s.templateFuncs())
	template.Must(shared.ParseFS(templateFiles, "templates/frame.html", "templates/parts.html"))
	pages := map[string]*template.Template{}
	for _, name := range pageNames {
		page := template.Must(shared.Clone())
		pages[name] = template.Must(page.ParseFS(templateFiles, "templates/"+name+".html"))
	}
	return pages
}

func (s *Site) templateFuncs() template.FuncMap {
	staticVersion := hashStaticFiles()
	return template.FuncMap{
		"href":    s.href,
		"static":  func(name string) string { return s.href("/static/" + name + "?v=" + staticVersion) },
		"prefix":  func() string { return s.Prefix },
		"version": func() string { return s.Version },

		"zone":   s.Zone.String,
		"date":   func(t time.Time) string { return when.Describe(t, s.Zone) },
		"minute": func(t time.Time) string { return t.In(s.Zone).Format("2 Jan 2006, 15:04") },
		"second": func(t time.Time) string { return t.In(s.Zone).Format("2 Jan 2006, 15:04:05") },
		"since":  func(t time.Time) string { return describeDuration(time.Since(t)) },
		"day":    func(t time.Time) string { return t.In(s.Zone).Format("2 Jan 2006") },
		"until":  func(t time.Time) string { return describeDuration(time.Until(t)) },

		"count":    humanize.Comma,
		"byName":   words.ByName,
		"sum":      func(a, b int64) int64 { return a + b },
		"percent":  func(fraction float64) int { return int(100 * fraction) },
		"label":    format.LabelName,
		"sentence": sentence,
	}
}

// render sends a whole page.
func (s *Site) render(w http.ResponseWriter, r *http.Request, status int, page string, data frame) {
	data.Person = personOf(r)
	writeHTML(w, status, s.templates[page].Lookup("frame"), data)
}

// writeHTML executes a template into a buffer first, so that a failure does not send half a page.
func writeHTML(w http.ResponseWriter, status int, tmpl *template.Template, data any) {
	var html bytes.Buffer
	if err := tmpl.Execute(&html, data); err != nil {
		slog.Error("a page cannot be drawn", "error", err)
		http.Error(w, "This page cannot be drawn; the log of coldgraph says why.", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = html.WriteTo(w) // It fails only when the client has gone.
}

func (s *Site) redirect(w http.ResponseWriter, r *http.Request, path string) {
	http.Redirect(w, r, s.href(path), http.StatusSeeOther)
}
