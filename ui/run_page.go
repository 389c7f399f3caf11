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
	data := frame{Title: "Run " + id.String(), Tab: "/archive", Page: runView{Report: report}}
	if report.Finished.IsZero() {
		data.PollPath = "/runs/" + id.String()
		data.PollInterval = pollInterval(report.State == runs.Running)
	}
	s.render(w, r, http.StatusOK, "run", data)
	return nil
}

// A runView is a run's report, with methods for the templates. It is the data of templates/run.html.
type runView struct{ *runs.Report }

// Work says what the run does.
func (v runView) Work() string {
	switch {
	case v.Kind() == runs.KindRestore:
		return "Restore"
	case v.Kind() == runs.KindImport:
		return "Import"
	case v.Delete:
		return "Copy and delete"
	default:
		return "Copy"
	}
}

// NeedsAttention reports whether the run has finished, but left something that a person should look at.
func (v runView) NeedsAttention() bool {
	if v.State != runs.Finished {
		return false
	}
	restoreConflicts := v.Kind() == runs.KindRestore && len(v.Restore.Conflicts) > 0
	importProblems := v.Kind() == runs.KindImport && len(v.Import.Problems) > 0
	return v.Incomplete() > 0 || restoreConflicts || importProblems
}

// TimeTaken is empty until the run is over.
func (v runView) TimeTaken() string {
	if v.Finished.IsZero() {
		return ""
	}
	return describeDuration(v.Finished.Sub(v.Started))
}

// TimeLeft is how long the current phase will still take, or empty while that is unknown.
func (v runView) TimeLeft() string {
	left, known := v.Progress.Left(time.Now())
	if !known {
		return ""
	}
	return describeDuration(left)
}

// Rate is how many entities the run handles in a second.
func (v runView) Rate() int64 { return int64(v.Progress.Rate(time.Now())) }

// ContextTables lists the context that the run stored.
func (v runView) ContextTables() []countTable { return contextTables(v.Context) }

// A reportRow holds the counts of one label or type, or the total of all nodes or all relationships.
type reportRow struct {
	Name    string
	IsTotal bool
	runs.Counts
}

// Rows lists all nodes and each label, and then all relationships and each type.
func (v runView) Rows() []reportRow {
	return slices.Concat(
		reportRows("Nodes", v.Nodes, v.Labels),
		reportRows("Relationships", v.Relationships, v.Types))
}

func reportRows(title string, total runs.Counts, byName map[string]*runs.Counts) []reportRow {
	rows := []reportRow{{Name: title, IsTotal: true, Counts: total}}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		rows = append(rows, reportRow{Name: format.LabelName(name), Counts: *byName[name]})
	}
	return rows
}
