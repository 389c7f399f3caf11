package loss

import (
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// A Reading is a range, and the context that is read with it.
type Reading struct {
	archival.Range
	Names   format.Names
	Context archival.ContextMoment
	// OnlyLinked says that no relationship of the context is read.
	OnlyLinked bool
}

// Concerning returns the losses that may have taken something from a reading. It does not go by labels, because a node
// with several is in the index of only one. A loss of receipts concerns none.
func (all Losses) Concerning(reading Reading) Losses {
	return all.where(func(l Loss) bool { return l.Kind != 0 && (reading.hasTimed(l) || reading.hasContext(l)) })
}

// OfContext returns the losses of context nodes, and of the relationships between them.
func (all Losses) OfContext() Losses {
	return all.where(func(l Loss) bool { return l.Months[timeless] > 0 })
}

func (r Reading) hasTimed(l Loss) bool {
	holdsLoss := func(typeName string) bool { return mayHoldType(r.Names, l.Index, typeName) }
	// What is undated may be context, which types do not choose among.
	choosesByType := l.Kind == format.KindRelationship && len(r.Types) > 0 && l.Months[undated] == 0
	if choosesByType && !slices.ContainsFunc(r.Types, holdsLoss) {
		return false
	}
	widened := archival.Range{From: r.From.Add(-r.Slack), To: r.To.Add(r.Slack), All: r.All}
	return widened.CountMonths(l.Months.less(Months{timeless: l.Months[timeless]}), time.UTC) > 0
}

// hasContext is false for context that was written after the range was closed. The reader itself notices if a node is
// missing that later data of the range touches.
func (r Reading) hasContext(l Loss) bool {
	switch {
	case l.Months[timeless] == 0 || (r.OnlyLinked && l.Kind == format.KindRelationship):
		return false
	case r.Context.Run == 0:
		return true
	}
	// A range that was begun after the loss has its context from runs that found the gap, and filled it.
	begunAfter := l.Cause == Accepted && min(r.Context.Began, r.Context.Run) > l.After
	return l.Run <= r.Context.Run && !begunAfter
}

// mayHoldType reports whether an index has a name that the relationships of a type may take.
func mayHoldType(names format.Names, index, typeName string) bool {
	candidates := names.Candidates(format.IndexKey{Kind: format.KindRelationship, Name: typeName})
	return slices.ContainsFunc(candidates, func(name format.IndexName) bool { return name.Index == index })
}
