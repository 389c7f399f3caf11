package lifecycle

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/legalhold"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/archival/subject"
)

// holdGuard names a legal hold as the guard of a refusal.
const holdGuard = "legal_hold"

// An ErasureRequest says what to erase, and why.
type ErasureRequest struct {
	subject.Selection
	// Keys are those by which the subjects were named. They serve to look in the source, and are not stored.
	Keys []subject.Key
	// Redact, if it has any, names the only properties to remove.
	Redact []string
	Reason string
}

// PreviewErasure returns the record that Erase would have. It writes nothing.
func (j Job) PreviewErasure(ctx context.Context, request ErasureRequest) (*Record, error) {
	return j.preview(ctx, func(ctx context.Context) (*removal, error) { return j.planErasure(ctx, request) })
}

// Erase removes every version of the selected nodes and of their relationships, or some properties from each. It
// returns an *archival.Refusal if a legal hold covers any of that.
func (j Job) Erase(ctx context.Context, request ErasureRequest) (*Record, error) {
	return j.remove(ctx, func(ctx context.Context) (*removal, error) { return j.planErasure(ctx, request) })
}

func (j Job) planErasure(ctx context.Context, request ErasureRequest) (*removal, error) {
	j.Meter.Begin("finding the subject's data", 0, 0)
	held, err := readCovers(ctx, j.Archive, j.Zone)
	if err != nil {
		return nil, err
	}
	nodes, err := subject.Reach(ctx, j.Archive, request.Selection)
	if err != nil {
		return nil, err
	}
	record := Record{
		Kind:      Erasure,
		By:        j.By,
		Reason:    request.Reason,
		Started:   time.Now().UTC(),
		Selection: request.Selection,
		Redacted:  slices.Compact(slices.Sorted(slices.Values(request.Redact))),
	}
	control, err := runs.LoadControl(ctx, j.Archive)
	if err != nil {
		return nil, err
	}
	erased := erasedNodes{Nodes: nodes, ExpiredBefore: control.Removal.ExpiredBefore}
	planned, redaction, err := j.planErasureOf(ctx, record, erased, held)
	if err != nil {
		return nil, err
	}
	if err := redaction.checkAllWereFound(); err != nil {
		return nil, err
	}
	return planned, j.lookInSource(ctx, planned, request.Keys)
}

// planErasureOf completes a record that says what to do with these nodes. The redaction is nil unless that is one.
func (j Job) planErasureOf(
	ctx context.Context, record Record, erased erasedNodes, held covers,
) (*removal, *redaction, error) {
	whole, err := j.allVersionsOf(ctx, setOf(erased.Nodes))
	if err != nil {
		return nil, nil, err
	}
	var redaction *redaction
	if record.IsRedaction() {
		if redaction, err = j.newRedaction(ctx, record.Redacted); err != nil {
			return nil, nil, err
		}
	}
	// The range of a neighbour shows the erased node too, with --neighbors.
	var neighbourMonths []string
	record.Extent, err = whole.measure(ctx, j.Archive, func(page []archival.StoredVersion) error {
		ends, err := readDueEnds(ctx, j.Archive, page)
		if err != nil {
			return err
		}
		for i := range page {
			if hold := held.holdOn(&page[i].Document, ends); hold != nil {
				return refusalFor(hold, j.Zone)
			}
		}
		for _, end := range ends {
			neighbourMonths = withMembers(neighbourMonths, archival.MonthsOf(&format.Document{Header: end})...)
		}
		return redaction.inspect(page)
	})
	if err != nil {
		return nil, nil, err
	}
	record.Months = withMembers(record.Months, neighbourMonths...)

	planned := &removal{Record: record, change: whole, erased: erased, holdsEver: held.holdsEver}
	if redaction != nil {
		err = redaction.narrow(ctx, j.Archive, planned)
	}
	return planned, redaction, err
}

// refusalFor refuses an erasure of what a hold covers.
func refusalFor(hold *legalhold.Hold, zone *time.Location) error {
	return &archival.Refusal{
		Guard: holdGuard,
		Cause: fmt.Sprintf("nothing was erased, because the legal hold %s, on %s, covers some of it",
			hold.Name, hold.Describe(zone)),
		Hint: fmt.Sprintf("once the hold may end, run `coldgraph legal-hold release %s`", hold.Name),
	}
}

// allVersionsOf names every version of the nodes, and of the relationships that end on them. A relationship that has
// passed to another node since keeps its later versions.
func (j Job) allVersionsOf(ctx context.Context, nodes entitySet) (*change, error) {
	all := newChange()
	err := eachHistory(ctx, j.Archive, nodes, func(histories [][]format.Header) error {
		for _, version := range slices.Concat(histories...) {
			all.add(version)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}

	revised := entitySet{}
	err = eachRelationshipOf(ctx, j.Archive, nodes, func(relationship *archival.StoredVersion) {
		all.add(relationship.Header)
		if relationship.Revision > 1 {
			revised.add(relationship.Entity)
		}
	})
	if err != nil {
		return nil, err
	}
	sparesNone := func(format.Header) bool { return false }
	return all, all.addEarlierVersions(ctx, j.Archive, revised, sparesNone)
}
