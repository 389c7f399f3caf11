package archival

import (
	"context"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
)

// DocumentCounts counts documents, so an entity counts once for each of its versions.
type DocumentCounts struct {
	Nodes         int64 // with the context nodes
	Relationships int64
}

// Total counts nodes and relationships together.
func (c DocumentCounts) Total() int64 { return c.Nodes + c.Relationships }

// MonthlyCounts counts the documents of one index.
type MonthlyCounts struct {
	Count int64 `json:"count"`
	// Months counts them by "2006-01", and leaves out those without a time. Where relationships are counted by the
	// times of their ends, one may count under two months.
	Months map[string]int64 `json:"months,omitempty"`
	// OwnMonths and Timeless are set only in a count of what runs wrote. OwnMonths counts relationships by a time of
	// their own. Timeless counts the documents that have no time, nor an end with one.
	OwnMonths      map[string]int64 `json:"own_months,omitempty"`
	Timeless       int64            `json:"timeless,omitempty"`
	Oldest, Newest time.Time        `json:"-"`
}

// Add counts a document as Counter.CountWrittenByMonth does.
func (c *MonthlyCounts) Add(document *format.Document) {
	c.Count++
	own, start, end := monthOf(document.Time), monthOf(document.Start.Time), monthOf(document.End.Time)
	if own+start+end == "" {
		c.Timeless++
	}
	if document.Kind != format.KindRelationship {
		c.Months = withOneMore(c.Months, own)
		return
	}
	c.OwnMonths = withOneMore(c.OwnMonths, own)
	c.Months = withOneMore(c.Months, start)
	if end != start {
		c.Months = withOneMore(c.Months, end)
	}
}

// MonthsOf lists the months in UTC of a document's own time and of its ends' times. It may repeat one.
func MonthsOf(document *format.Document) []string {
	months := []string{monthOf(document.Time), monthOf(document.Start.Time), monthOf(document.End.Time)}
	return slices.DeleteFunc(months, func(month string) bool { return month == "" })
}

// monthOf gives nothing for no time.
func monthOf(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.UTC().Format(MonthLayout)
}

func withOneMore(months map[string]int64, month string) map[string]int64 {
	if month == "" {
		return months
	}
	if months == nil {
		months = map[string]int64{}
	}
	months[month]++
	return months
}

// Less returns the counts that are left once some of the documents are gone.
func (c MonthlyCounts) Less(gone MonthlyCounts) MonthlyCounts {
	return MonthlyCounts{
		Count:     max(0, c.Count-gone.Count),
		Months:    MonthsLess(c.Months, gone.Months),
		OwnMonths: MonthsLess(c.OwnMonths, gone.OwnMonths),
		Timeless:  max(0, c.Timeless-gone.Timeless),
	}
}

// MonthsLess returns the months in which one count has more than another, with the difference.
func MonthsLess(months, gone map[string]int64) map[string]int64 {
	left := map[string]int64{}
	for month, count := range months {
		if count > gone[month] {
			left[month] = count - gone[month]
		}
	}
	return left
}

// MonthLayout formats the keys of a count by month.
const MonthLayout = "2006-01"

// MonthStart reads a key of a count by month.
func MonthStart(month string, zone *time.Location) (start time.Time, isMonth bool) {
	start, err := time.ParseInLocation(MonthLayout, month, zone)
	return start, err == nil
}

// A Counter counts documents without reading them.
type Counter interface {
	// CountAll counts the whole archive.
	CountAll(ctx context.Context) (DocumentCounts, error)
	// CountWritten counts what a run wrote.
	CountWritten(ctx context.Context, run format.RunID) (DocumentCounts, error)
	// CountWrittenByIndex counts what these runs wrote to each index.
	CountWrittenByIndex(ctx context.Context, runs []format.RunID) (map[string]int64, error)
	// CountWrittenByMonth counts what a run wrote, by index and by month in UTC. A relationship counts under the month
	// of each end.
	CountWrittenByMonth(ctx context.Context, run format.RunID) (map[string]MonthlyCounts, error)
}
