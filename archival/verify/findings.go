package verify

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
)

// The most that one finding names.
const (
	maxNamed    = 20
	maxExamples = 5
)

// A Problem is a kind of damage.
type Problem string

// The problems.
const (
	Unavailable   Problem = "unavailable_index"
	DeletedIndex  Problem = "deleted_index"
	OutsideAlias  Problem = "outside_alias"
	PurgedMissing Problem = "purged_missing"
	PurgedDamaged Problem = "purged_damaged"
	Missing       Problem = "missing"
	Altered       Problem = "altered"
	Unreadable    Problem = "unreadable"
	MissingEnd    Problem = "missing_end"
	BadReceipts   Problem = "receipts"
	Superseded    Problem = "superseded"
	Replaced      Problem = "replaced"
	Recopied      Problem = "recopied"
	Surplus       Problem = "surplus"
	Unreported    Problem = "unreported"
)

const (
	fromBackup = "Restore the index from an Elasticsearch backup."
	copyAgain  = "Run `coldgraph archive`, which copies again what is still in the source, or repeat the import; for the rest, restore the index from an Elasticsearch backup."
)

// problems are in the order in which they are shown.
var problems = []Finding{
	{Problem: Unavailable, Fault: true, What: "Documents in an index that is red or closed",
		Hint: "Bring its node back, open it, or restore it from a backup. Nothing else can be checked until then."},
	{Problem: DeletedIndex, Fault: true, What: "Documents lost with an index that was deleted", Hint: copyAgain},
	{Problem: OutsideAlias, Fault: true, What: "Documents in an index to which no alias of the archive leads, so that no reader sees them",
		Hint: "Add the index to the alias PREFIX-nodes or PREFIX-rels again. If Elasticsearch made it anew after a deletion, delete it and run `coldgraph archive`."},
	{Problem: PurgedMissing, Fault: true, What: "Nodes and relationships that were deleted from the source, and have no document", Hint: fromBackup},
	{Problem: PurgedDamaged, Fault: true, What: "Damaged documents of what was deleted from the source", Hint: fromBackup},
	{Problem: Missing, Fault: true, What: "Documents that a run wrote, and that are missing", Hint: copyAgain},
	{Problem: Altered, Fault: true, What: "Documents that do not match their digests",
		Hint: "Delete them from Elasticsearch. " + copyAgain},
	{Problem: Unreadable, Fault: true, What: "Documents that cannot be read", Hint: copyAgain},
	{Problem: MissingEnd, Fault: true, What: "Relationships of which an end is missing", Hint: copyAgain},
	{Problem: BadReceipts, Fault: true, What: "Deletions for which the receipts do not account",
		Hint: "Restore the index PREFIX-receipts from an Elasticsearch backup. Without them, a new node may pass for a deleted one whose id it took."},
	{Problem: Superseded, What: "Damaged documents that a later, intact version has mended"},
	{Problem: Replaced, What: "Unreadable documents of what was copied again since",
		Hint: "Delete them from Elasticsearch, because an export or a snapshot of their dates may stop at them."},
	{Problem: Recopied, What: "Missing documents that a later run has copied again"},
	{Problem: Surplus, What: "Documents beyond those that their run counted"},
	{Problem: Unreported, What: "Documents of a run whose report is gone, so that nothing says whether others are missing",
		Hint: "Restore the index PREFIX-state from an Elasticsearch backup, if there is one."},
}

// A Finding is all the damage of one kind. Its size does not depend on how much there is.
type Finding struct {
	Problem Problem `json:"problem"`
	Fault   bool    `json:"fault"` // false if no data is lost by it
	What    string  `json:"what"`
	Count   int64   `json:"count"`
	Hint    string  `json:"mend,omitempty"`
	// Indices and Runs name the first few of IndexCount and RunCount.
	Indices    []string       `json:"indices"`
	IndexCount int            `json:"index_count"`
	Runs       []format.RunID `json:"runs"`
	RunCount   int            `json:"run_count"`
	// From and To enclose the data's times, in whole days or months of UTC; To is exclusive.
	From     time.Time `json:"from,omitzero"`
	To       time.Time `json:"to,omitzero"`
	Examples []string  `json:"examples"`

	indices map[string]bool
	runs    map[format.RunID]bool
}

// add counts one damaged thing. Its index and its run may be unknown.
func (f *Finding) add(index string, run format.RunID, example string, times ...time.Time) {
	f.Count++
	f.indices[index], f.runs[run] = true, true
	f.show(example)
	for _, at := range times {
		if day := at.UTC().Truncate(24 * time.Hour); !at.IsZero() && day.Year() > 0 && day.Year() < 9999 {
			f.cover(day, day.AddDate(0, 0, 1))
		}
	}
}

func (f *Finding) show(examples ...string) {
	f.Examples = append(f.Examples, examples[:min(len(examples), maxExamples-len(f.Examples))]...)
}

// addMonths covers the months in which there are fewer documents than were written.
func (f *Finding) addMonths(written, present map[string]int64) {
	for name, count := range written {
		if month, err := time.Parse("2006-01", name); err == nil && count > present[name] {
			f.cover(month, month.AddDate(0, 1, 0))
		}
	}
}

func (f *Finding) cover(from, to time.Time) {
	if !from.IsZero() && (f.From.IsZero() || from.Before(f.From)) {
		f.From = from
	}
	if to.After(f.To) {
		f.To = to
	}
}

type findings map[Problem]*Finding

func (all *findings) of(problem Problem) *Finding {
	if *all == nil {
		*all = findings{}
	}
	if (*all)[problem] == nil {
		finding := problems[slices.IndexFunc(problems, func(f Finding) bool { return f.Problem == problem })]
		finding.Examples, finding.indices, finding.runs = []string{}, map[string]bool{}, map[format.RunID]bool{}
		(*all)[problem] = &finding
	}
	return (*all)[problem]
}

func (all *findings) merge(more findings) {
	for problem, part := range more {
		whole := all.of(problem)
		whole.Count += part.Count
		maps.Copy(whole.indices, part.indices)
		maps.Copy(whole.runs, part.runs)
		whole.cover(part.From, part.To)
		whole.show(part.Examples...)
	}
}

func (all *findings) finish(prefix format.Names) []*Finding {
	list := []*Finding{}
	for _, kind := range problems {
		if f := (*all)[kind.Problem]; f != nil {
			f.Indices, f.IndexCount = firstNamed(f.indices)
			f.Runs, f.RunCount = firstNamed(f.runs)
			f.Hint = strings.ReplaceAll(f.Hint, "PREFIX", string(prefix))
			list = append(list, f)
		}
	}
	return list
}

func firstNamed[T string | format.RunID](set map[T]bool) ([]T, int) {
	var unknown T
	delete(set, unknown)
	return append([]T{}, slices.Sorted(maps.Keys(set))[:min(len(set), maxNamed)]...), len(set)
}
