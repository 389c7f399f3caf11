package loss

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// A mending finds out what later runs have copied again. Nothing says which documents are missing, so it goes by
// counts. It remembers what several shortfalls have in common.
type mending struct {
	*assessor
	shortRuns   map[format.RunID]bool // the runs that have a shortfall
	lastMenders map[runs.Kind]format.RunID
	// purged is what findLostPurges has found, or nil before that.
	purged map[writerAndKind]time.Time
}

// A writerAndKind stands for the nodes, or the relationships, that one run wrote.
type writerAndKind struct {
	run  format.RunID
	kind format.Kind
}

// forever is later than any time of the data.
var forever = time.Date(9999, time.December, 31, 0, 0, 0, 0, time.UTC)

func newMending(a *assessor, shortfalls []Loss) *mending {
	m := &mending{assessor: a, shortRuns: map[format.RunID]bool{}, lastMenders: map[runs.Kind]format.RunID{}}
	for _, shortfall := range shortfalls {
		m.shortRuns[shortfall.Run] = true
	}
	return m
}

// copiedAgain returns the months of a shortfall for which later runs have made up. earlier is what they are already
// known to have made up for, of the same run and index.
func (m *mending) copiedAgain(ctx context.Context, shortfall Loss, earlier Losses) (Loss, error) {
	if len(shortfall.Months) == 0 {
		return Loss{}, nil
	}
	writer := m.reportOf(shortfall.Run)
	mender, err := m.lastMender(ctx, menderKind(writer))
	if err != nil || mender <= shortfall.Run {
		return Loss{}, err
	}
	copies, err := m.laterCopies(ctx, writer, shortfall)
	if err != nil {
		return Loss{}, err
	}
	for _, used := range earlier {
		copies = copies.less(used.Months)
	}

	mended := shortfall
	mended.Cause = CopiedAgain
	mended.After = mender
	mended.Months = Months{}
	for month, missing := range shortfall.Months {
		if copies[month] < missing {
			continue
		}
		mayBePurged, err := m.mayHavePurged(ctx, shortfall, month)
		if err != nil {
			return Loss{}, err
		}
		if !mayBePurged {
			mended.Months[month] = missing
		}
	}
	mended.Count = shortfall.Count - min(shortfall.Count, shortfall.Months.less(mended.Months).sum())
	return mended, nil
}

// menderKind says that only an import makes up for what an import has lost, and only a copy for the rest.
func menderKind(writer *runs.Report) runs.Kind {
	if writer.Kind() == runs.KindImport {
		return runs.KindImport
	}
	return runs.KindArchive
}

// lastMender returns the last run of a kind that came to its end, if no older document has gone missing since it began.
// Every gap in older runs was then there for it to see, and it filled those that it could. Otherwise the result is
// zero.
func (m *mending) lastMender(ctx context.Context, kind runs.Kind) (format.RunID, error) {
	if mender, known := m.lastMenders[kind]; known {
		return mender, nil
	}
	m.lastMenders[kind] = 0
	for _, report := range slices.Backward(m.reports) {
		if report.Kind() != kind || report.DocumentsBefore == nil || !report.CameToItsEnd() {
			continue
		}
		older, err := m.archive.CountWrittenBefore(ctx, report.Run)
		if err != nil {
			return 0, err
		}
		if older.Total() >= *report.DocumentsBefore {
			m.lastMenders[kind] = report.Run
		}
		break
	}
	return m.lastMenders[kind], nil
}

// laterCopies counts what later runs wrote to a shortfall's index. It counts only what was already due for the writer,
// and not newer data.
func (m *mending) laterCopies(ctx context.Context, writer *runs.Report, shortfall Loss) (Months, error) {
	var later []format.RunID
	for _, report := range m.reports {
		if report.Run > writer.Run && report.Kind() == menderKind(writer) {
			later = append(later, report.Run)
		}
	}
	cutoff := writer.Cutoff
	if shortfall.Kind == format.KindContextNode {
		cutoff = time.Time{} // A context node is copied whatever its time.
	}
	byIndex, err := m.archive.CountDueByMonth(ctx, later, cutoff)
	copies := monthsOf(shortfall.Kind, byIndex[shortfall.Index])
	copies.add(Months{undated: byIndex[shortfall.Index].Count})
	return copies, err
}

// mayHavePurged reports whether a month of a shortfall may have a document that the source cannot give again.
func (m *mending) mayHavePurged(ctx context.Context, shortfall Loss, month string) (bool, error) {
	if month == timeless {
		return m.isContextOfPurged(shortfall.Run), nil
	}
	if m.purged == nil {
		if err := m.findLostPurges(ctx); err != nil {
			return false, err
		}
	}
	cutoff, anyIsLost := m.purged[writerAndKind{shortfall.Run, shortfall.Kind}]
	start, isMonth := archival.MonthStart(month, time.UTC)
	return anyIsLost && (!isMonth || start.Before(cutoff)), nil
}

// isContextOfPurged reports whether something was purged beside the context that a run stored, before the last copy.
// Purged data keeps the context as it was then, and its relationships name those entities, so no later copy will do.
func (m *mending) isContextOfPurged(writer format.RunID) bool {
	purgedMeanwhile := func(report runs.Report) bool {
		isBetween := writer <= report.Run && report.Run < m.lastMenders[runs.KindArchive]
		return isBetween && report.Nodes.Deleted+report.Relationships.Deleted > 0
	}
	isOfFormat1 := runs.Lookup(runs.OfFormat1(m.reports), writer) != nil // which kept no context as of a run
	return !isOfFormat1 && slices.ContainsFunc(m.reports, purgedMeanwhile)
}

// findLostPurges notes which runs wrote a document that a receipt lists and that is missing. With each it notes the
// latest cutoff under which such an entity was purged.
func (m *mending) findLostPurges(ctx context.Context) error {
	m.purged = map[writerAndKind]time.Time{}
	first := slices.Min(slices.Collect(maps.Keys(m.shortRuns)))
	return m.archive.EachReceiptSince(ctx, first, func(receipt *format.Receipt) error {
		cutoff := forever
		if purge := m.reportOf(receipt.Run); purge != nil && !purge.Cutoff.IsZero() {
			cutoff = purge.Cutoff
		}
		for _, kind := range []format.Kind{format.KindNode, format.KindRelationship} {
			ofOtherRuns := func(ref format.Ref) bool { return !m.shortRuns[ref.Run] }
			missing, err := MissingVersions(ctx, m.archive, kind, slices.DeleteFunc(receipt.Refs(kind), ofOtherRuns))
			if err != nil {
				return err
			}
			for _, ref := range missing {
				if key := (writerAndKind{ref.Run, kind}); cutoff.After(m.purged[key]) {
					m.purged[key] = cutoff
				}
			}
		}
		return nil
	})
}

// MissingVersions returns those of the named versions of which the archive has neither that version nor a later one. It
// overwrites the slice.
func MissingVersions(
	ctx context.Context, archive archival.Versions, kind format.Kind, refs []format.Ref,
) ([]format.Ref, error) {
	versions, err := archive.HeadersOf(ctx, kind, format.EntitiesOf(refs))
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(refs, func(ref format.Ref) bool {
		named := format.Header{Run: ref.Run, Revision: ref.Revision}
		isSameOrLater := func(version format.Header) bool { return version.Compare(named) >= 0 }
		return slices.ContainsFunc(versions[ref.Entity], isSameOrLater)
	}), nil
}
