package loss

import (
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/config/when"
)

// A Loss is some documents that one run wrote to one index, and that are gone for one cause. Its JSON is stored.
type Loss struct {
	Run format.RunID `json:"run"`
	// Index is empty if no report counts the documents, so that only a receipt or a relationship shows the loss.
	Index string `json:"index,omitempty"`
	// Kind is zero for lost receipts, whose Count is that of the entities which they listed.
	Kind   format.Kind `json:"kind,omitzero"`
	Count  int64       `json:"count"`
	Months Months      `json:"months,omitempty"`
	Cause  Cause       `json:"cause"`
	// Backup is set if the documents are those of all runs after it. They then have no Run and no Index, and are of
	// any Kind. KeptIn is a later backup that has them.
	Backup string `json:"backup,omitempty"`
	KeptIn string `json:"kept_in,omitempty"`
	// After is the run that has copied the documents again, or else the last one before the cause was recorded.
	After format.RunID `json:"after,omitzero"`
	At    time.Time    `json:"at,omitzero"` // when the cause was recorded
}

// A Cause says why documents may be missing.
type Cause string

// The causes. What is erased or expires is no loss, since that lowers the counts in the reports.
const (
	Open        Cause = ""             // nothing accounts for them
	CopiedAgain Cause = "copied_again" // a later run has taken them from the source again
	Accepted    Cause = "accepted"     // the user has confirmed that they are gone for good
)

// Losses is a list of them.
type Losses []Loss

// With returns the losses that have this cause.
func (all Losses) With(cause Cause) Losses {
	return all.where(func(l Loss) bool { return l.Cause == cause })
}

// OfNodes returns the losses of due nodes and of context nodes.
func (all Losses) OfNodes() Losses {
	return all.where(func(l Loss) bool {
		return l.Backup == "" && (l.Kind == format.KindNode || l.Kind == format.KindContextNode)
	})
}

// ExcuseMissingEnds reports whether a relationship may lack an end: a loss of nodes was accepted, and none is open. The
// end need not be of the relationship's own period, so this goes by the whole archive.
func (all Losses) ExcuseMissingEnds() bool {
	nodes := all.OfNodes()
	return len(nodes.With(Accepted)) > 0 && len(nodes.With(Open)) == 0
}

// Count adds up the documents.
func (all Losses) Count() (count int64) {
	for _, l := range all {
		count += l.Count
	}
	return count
}

// Period returns the whole months from the oldest lost document to the newest, if all of them have a month.
func (all Losses) Period() (period when.Period, isDated bool) {
	var starts []time.Time
	for _, l := range all {
		for month := range l.Months {
			start, isMonth := archival.MonthStart(month, time.UTC)
			if !isMonth {
				return when.Period{}, false
			}
			starts = append(starts, start)
		}
	}
	if len(starts) == 0 {
		return when.Period{}, false
	}
	slices.SortFunc(starts, time.Time.Compare)
	return when.Period{Start: starts[0], End: starts[len(starts)-1].AddDate(0, 1, 0)}, true
}

func (all Losses) where(keep func(Loss) bool) Losses {
	return slices.DeleteFunc(slices.Clone(all), func(l Loss) bool { return !keep(l) })
}

// IsCounted reports whether the loss is a shortfall against a report's count of documents.
func (l Loss) IsCounted() bool { return l.Run != 0 && l.Index != "" && l.Kind != 0 }

// Uncounted describes documents of a run that are missing though no report's count shows it.
func Uncounted(run format.RunID, kind format.Kind, count int64) Loss {
	return Loss{Run: run, Kind: kind, Count: count, Months: Months{undated: max(count, 1)}}
}
