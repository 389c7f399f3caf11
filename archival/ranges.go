package archival

import (
	"context"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
)

// MaxZoneShift is the most by which the clocks of two time zones differ.
const MaxZoneShift = 26 * time.Hour

// A Range selects entities by time, label and type. The archive compares times to the millisecond, so it also selects
// what shares a millisecond with From or To.
type Range struct {
	From   time.Time
	To     time.Time // exclusive
	All    bool      // in place of From and To; it also takes what has no time
	Labels []string  // only nodes with one of these; every node if empty
	Types  []string  // only relationships of one of these; every relationship if empty
	// Indices is what Catalog.Indices returned. It is needed only with Types, because a type is found by its index.
	Indices []Index

	// Zone is where a time without a zone of its own is placed. Slack is how far such a time may lie from where it was
	// stored, if runs have had other zones. The archive also selects what lies within that of the range.
	Zone  *time.Location
	Slack time.Duration
}

// Covers reports whether a time is in the range, to the nanosecond. Only All covers the zero time.
func (r *Range) Covers(t time.Time) bool {
	return r.All || (!t.IsZero() && !t.Before(r.From) && t.Before(r.To))
}

// OverlapsMonth reports whether the range has an instant of a month of zone, given in MonthLayout. It says yes to any
// other text.
func (r *Range) OverlapsMonth(month string, zone *time.Location) bool {
	start, isMonth := MonthStart(month, zone)
	return r.All || !isMonth || (start.Before(r.To) && r.From.Before(start.AddDate(0, 1, 0)))
}

// CountMonths adds up those of the months of zone that the range overlaps.
func (r *Range) CountMonths(months map[string]int64, zone *time.Location) (count int64) {
	for month, inMonth := range months {
		if r.OverlapsMonth(month, zone) {
			count += inMonth
		}
	}
	return count
}

// CountWritten is CountMonths for a count of what a run wrote, by index. A relationship may count several times.
func (r *Range) CountWritten(byIndex map[string]MonthlyCounts) (count int64) {
	for _, written := range byIndex {
		count += r.CountMonths(written.Months, time.UTC) + r.CountMonths(written.OwnMonths, time.UTC)
	}
	return count
}

// CoversVersion is Covers for the time of a version.
func (r *Range) CoversVersion(version *format.Header) bool {
	if r.Slack == 0 {
		return r.Covers(version.Time)
	}
	return r.Covers(version.TimeIn(r.Zone))
}

// SelectsRelationshipsByTime reports whether a relationship can be in the range by a time of its own. Labels without
// types ask only for nodes and what is attached to them.
func (r *Range) SelectsRelationshipsByTime() bool { return len(r.Labels) == 0 || len(r.Types) > 0 }

// A ContextMoment says which versions of the context a range holds: those that one run saw, and those that the
// application deleted before that run, but after the range began to be archived.
type ContextMoment struct {
	Began format.RunID // the first run that reached into the range
	Run   format.RunID // zero if no run has stored the context
}

// Saw reports whether a version is a part of the context as the moment's run saw it.
func (m ContextMoment) Saw(version format.Header) bool {
	return version.Context && version.Run <= m.Run && (version.Ending.IsZero() || version.Ending.Run > m.Run)
}

// Remembers reports whether a version is one of the deleted ones that the moment holds besides.
func (m ContextMoment) Remembers(version format.Header) bool {
	ending := version.Ending
	return version.Context && ending.IsHistory() && ending.Run > m.Began && ending.Run <= m.Run
}

// Parallelism says how the work of a scan is shared out.
type Parallelism struct {
	Workers      int   // how many chunks are read at once
	MinChunkSize int64 // an index is not cut by time into chunks for fewer documents than this
}

// RangeNodes names nodes that a range has selected, each by the ID of its format.Entity. A scan may sort the lists.
type RangeNodes struct {
	// Selected has all of them. It is needed only if the range has Labels.
	Selected []int64
	// TimeChanged has those whose time changed between versions. Their relationships may still record an earlier time.
	TimeChanged []int64
}

// A Page is a batch of stored documents. They share its memory, so clone what outlives the visit.
type Page interface {
	Len() int
	// Version decodes the document at i and checks it against its digest. With an error it still returns the header,
	// unless that is malformed too: then the version IsZero.
	Version(i int) (Version, error)
}

// A PageVisitor takes the pages of a scan, from several goroutines at once. Its error ends the scan. After a passing
// failure of the server it gets some documents again.
type PageVisitor func(context.Context, Page) error

// A Scan is a set of documents that have been counted, and not yet read.
type Scan interface {
	// Count is the number of documents that Read passes if nothing fails and nothing is written meanwhile.
	Count() int64
	// Read passes visit every document, damaged ones too, or fails.
	Read(ctx context.Context, visit PageVisitor) error
}

// A MalformedHeaderError says that a scan has met a revision and cannot tell which entity it belongs to.
type MalformedHeaderError struct{ Cause error }

func (e *MalformedHeaderError) Error() string { return e.Cause.Error() }

func (e *MalformedHeaderError) Unwrap() error { return e.Cause }

// A RangeScanner reads a range in bulk.
//
// The methods that plan a scan of what is due first pass revised the header of each such version that is not its
// entity's only one. They call it from one goroutine at a time, perhaps twice for a header. They fail with a
// *MalformedHeaderError rather than leave one out.
type RangeScanner interface {
	// PlanNodeScan finds the first versions of the due nodes in a range.
	PlanNodeScan(ctx context.Context, r Range, parallel Parallelism, revised func(format.Header)) (Scan, error)
	// PlanRelationshipScan finds every due version of the relationships that have one of the range's types, and either
	// end on one of its nodes or are in it by their own time. It may find others too, and some twice.
	PlanRelationshipScan(
		ctx context.Context, r Range, nodes RangeNodes, parallel Parallelism, revised func(format.Header),
	) (Scan, error)
	// PlanLateScan is PlanRelationshipScan for the relationships that were first archived as due after a run.
	PlanLateScan(ctx context.Context, r Range, nodes RangeNodes, after format.RunID, parallel Parallelism) (Scan, error)
	// PlanContextScans finds the nodes, or the relationships, that a moment Saw, and those that it Remembers.
	PlanContextScans(
		ctx context.Context, kind format.Kind, moment ContextMoment, parallel Parallelism,
	) (seen, remembered Scan, err error)
	// SeenAt returns the headers of those of the nodes that a moment Saw, and perhaps of some others.
	SeenAt(ctx context.Context, nodes []format.Entity, moment ContextMoment) ([]format.Header, error)
	// ScanNodeVersions passes visit the named versions of nodes, and perhaps some others.
	ScanNodeVersions(ctx context.Context, refs []format.Ref, parallel Parallelism, visit PageVisitor) error
}

// KindCounts counts due nodes, or relationships, by index and by the month of their own time.
type KindCounts struct {
	First map[string]MonthlyCounts // the first version in which an entity was due
	Later map[string]MonthlyCounts // the versions after that
}

// Contents counts a whole archive.
type Contents struct {
	Nodes         KindCounts
	Relationships KindCounts
	// ContextNodes counts the context as it is now. NotDueNodes counts each node whose first version was not due.
	ContextNodes, NotDueNodes int64
}

// A RangeCounter tells what a range would hold, without reading a document.
type RangeCounter interface {
	// CountRange counts the versions of the due nodes in a range, and of the relationships in it by their own time.
	CountRange(ctx context.Context, r Range) (DocumentCounts, error)
	// CountReplaced counts the nodes with a label, or with none for "", that ended as format.Replaced and that a range
	// holds, as due or as context. endedIn are the runs that gave such endings.
	CountReplaced(
		ctx context.Context, r Range, moment ContextMoment, label string, endedIn []format.RunID,
	) (int64, error)
	// CountContents counts the whole archive, by the months of zone.
	CountContents(ctx context.Context, zone *time.Location) (Contents, error)
	// CountNodesWithLabel counts the versions of due nodes and of context nodes that have a label.
	CountNodesWithLabel(ctx context.Context, label string) (int64, error)
	// CountDueNodesWithLabel is CountNodesWithLabel without the context nodes.
	CountDueNodesWithLabel(ctx context.Context, label string) (int64, error)
}
