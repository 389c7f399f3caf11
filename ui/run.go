package ui

import (
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

func (s *Site) showRun(w http.ResponseWriter, r *http.Request, service *snapshot.Service) error {
	id, err := format.ParseRunID(r.PathValue("run"))
	if err != nil {
		return refuse(http.StatusNotFound, "%.200v", err)
	}
	report, err := runs.FindRun(r.Context(), service.Archive, id)
	if err != nil {
		return err
	}
	if report == nil {
		return refuse(http.StatusNotFound, "this archive has no run %s; the Archive page lists the last ones", id)
	}
	f := frame{Title: "Run " + id.String(), Tab: "/archive", Page: runView{report}}
	if report.Finished.IsZero() {
		f.Poll, f.Every = "/runs/"+id.String(), pace(report.State == runs.Running)
	}
	s.render(w, http.StatusOK, "run", f)
	return nil
}

// A runView is a report with the words that a page needs.
type runView struct{ *runs.Report }

// Work says what kind of run it is.
func (v runView) Work() string {
	switch {
	case v.Restore != nil:
		return "Restore"
	case v.Import != nil:
		return "Import"
	case v.Delete:
		return "Copy and delete"
	}
	return "Copy"
}

// Troubled reports whether a finished run left something that needs a person's eye.
func (v runView) Troubled() bool {
	return v.State == runs.Finished &&
		(v.Incomplete() > 0 || (v.Restore != nil && len(v.Restore.Conflicts) > 0) || (v.Import != nil && len(v.Import.Problems) > 0))
}

// Took is empty until the run is over.
func (v runView) Took() string {
	if v.Finished.IsZero() {
		return ""
	}
	return span(v.Finished.Sub(v.Started))
}

// Rate is the entities handled in a second.
func (v runView) Rate() int64 { return int64(v.Progress.Rate(time.Now())) }

// Left is empty while the phase has no pace.
func (v runView) Left() string {
	if left, known := v.Progress.Left(time.Now()); known {
		return span(left)
	}
	return ""
}

type receiptRow struct {
	Name  string
	Total bool
	runs.Counts
}

// Rows lists all nodes and each label, and then all relationships and each type.
func (v runView) Rows() (rows []receiptRow) {
	add := func(title string, total runs.Counts, parts map[string]*runs.Counts) {
		rows = append(rows, receiptRow{title, true, total})
		for _, name := range slices.Sorted(maps.Keys(parts)) {
			rows = append(rows, receiptRow{format.LabelName(name), false, *parts[name]})
		}
	}
	add("Nodes", v.Nodes, v.Labels)
	add("Relationships", v.Relationships, v.Types)
	return rows
}
