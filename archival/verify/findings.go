package verify

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

const (
	maxNamed    = 20 // indices, and runs, in one finding
	maxExamples = 5  // in one finding

	// unknownIndex is passed where an index is not known. Like the zero run, it is left out of a finished finding.
	unknownIndex = ""
)

// A Finding is all the damage of one kind. Its size does not depend on how much there is.
type Finding struct {
	Problem ProblemKind `json:"problem"`
	Fault   bool        `json:"fault"` // false if no data is lost by it
	What    string      `json:"what"`
	Count   int64       `json:"count"`
	Hint    string      `json:"mend,omitempty"`
	// Indices and Runs name the first few of IndexCount and RunCount.
	Indices    []string       `json:"indices"`
	IndexCount int            `json:"index_count"`
	Runs       []format.RunID `json:"runs"`
	RunCount   int            `json:"run_count"`
	// From and To enclose the data's times, in whole days or months of UTC. To is exclusive.
	From     time.Time `json:"from,omitzero"`
	To       time.Time `json:"to,omitzero"`
	Examples []string  `json:"examples"`

	// These gather all indices and runs, from which findings.list fills the exported fields.
	indices map[string]bool
	runs    map[format.RunID]bool
}

func newFinding(problem ProblemKind) *Finding {
	i := slices.IndexFunc(blankFindings, func(blank Finding) bool { return blank.Problem == problem })
	finding := blankFindings[i]
	finding.Examples = []string{}
	finding.indices = map[string]bool{}
	finding.runs = map[format.RunID]bool{}
	return &finding
}

// add counts one damaged or missing document.
func (f *Finding) add(index string, run format.RunID, example string, times ...time.Time) {
	f.Count++
	f.indices[index] = true
	f.runs[run] = true
	f.addExamples(example)
	for _, at := range times {
		f.coverDay(at)
	}
}

// addExamples keeps as many as there is room for.
func (f *Finding) addExamples(examples ...string) {
	room := maxExamples - len(f.Examples)
	f.Examples = append(f.Examples, examples[:min(len(examples), room)]...)
}

// coverDay covers the day of a time. It ignores the zero time, and a year that JSON could not hold, as damage may give.
func (f *Finding) coverDay(at time.Time) {
	const lastYear = 9999
	day := at.UTC().Truncate(24 * time.Hour)
	if !at.IsZero() && day.Year() > 0 && day.Year() < lastYear {
		f.cover(day, day.AddDate(0, 0, 1))
	}
}

// coverMonths covers each month of a count by month.
func (f *Finding) coverMonths(months map[string]int64) {
	for month := range months {
		if start, isMonth := archival.MonthStart(month, time.UTC); isMonth {
			f.cover(start, start.AddDate(0, 1, 0))
		}
	}
}

// cover widens From and To so that they enclose a period. Zero times change nothing.
func (f *Finding) cover(from, to time.Time) {
	if !from.IsZero() && (f.From.IsZero() || from.Before(f.From)) {
		f.From = from
	}
	if to.After(f.To) {
		f.To = to
	}
}

// findings has a finding for each problem that was met.
type findings map[ProblemKind]*Finding

// of returns the finding for a problem, and adds it if there is none yet.
func (all findings) of(problem ProblemKind) *Finding {
	if all[problem] == nil {
		all[problem] = newFinding(problem)
	}
	return all[problem]
}

func (all findings) merge(more findings) {
	for problem, addition := range more {
		finding := all.of(problem)
		finding.Count += addition.Count
		maps.Copy(finding.indices, addition.indices)
		maps.Copy(finding.runs, addition.runs)
		finding.cover(addition.From, addition.To)
		finding.addExamples(addition.Examples...)
	}
}

// list completes the findings, and returns them in the order in which they are shown.
func (all findings) list(prefix format.Names) []*Finding {
	list := []*Finding{}
	for _, blank := range blankFindings {
		finding := all[blank.Problem]
		if finding == nil {
			continue
		}
		finding.Indices, finding.IndexCount = firstMembers(finding.indices)
		finding.Runs, finding.RunCount = firstMembers(finding.runs)
		finding.Hint = strings.ReplaceAll(finding.Hint, prefixPlaceholder, string(prefix))
		list = append(list, finding)
	}
	return list
}

// firstMembers returns the lowest maxNamed members of a set, never as nil, and the number of all. It first removes the
// zero value, which stands for an unknown index or run.
func firstMembers[T cmp.Ordered](set map[T]bool) (first []T, count int) {
	var unknown T
	delete(set, unknown)
	sorted := slices.Sorted(maps.Keys(set))
	first = append([]T{}, sorted[:min(len(sorted), maxNamed)]...)
	return first, len(sorted)
}
