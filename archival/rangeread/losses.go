package rangeread

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/loss"
	"github.com/coldgraph/coldgraph/archival/subject"
	"github.com/coldgraph/coldgraph/internal/usererror"
	"github.com/coldgraph/coldgraph/internal/words"
)

// checkLosses makes all that was written visible, and fails if an open loss concerns the range. It notes the accepted
// ones.
func (s *scope) checkLosses(ctx context.Context) error {
	assessment, err := loss.Assess(ctx, s.archive)
	if err != nil {
		return err
	}
	s.timeline = subject.NewTimeline(s.reports, assessment.Losses)
	s.skipLostContext()
	concerning := assessment.Losses.Concerning(s.reading())
	s.accepted = concerning.With(loss.Accepted)
	s.dropsDangling = assessment.Losses.ExcuseMissingEnds()
	s.open = concerning.With(loss.Open)
	if len(s.open) == 0 || s.query.byReceipts {
		return nil
	}

	lost := describeLosses(s.open)
	isSpared := func(index string) bool { return !slices.Contains(indicesOf(s.open), index) }
	if deleted := slices.DeleteFunc(assessment.DeletedIndices, isSpared); len(deleted) > 0 {
		lost = "the index " + words.ShortList(deleted)
	}
	return usererror.New("the range cannot be read whole: the archive has lost "+lost,
		"`coldgraph verify` lists the loss. Restore the index from a backup, or run `coldgraph archive` to copy again "+
			"what is still in the source, or confirm with `coldgraph verify --accept-loss` that it is gone for good")
}

func (s *scope) reading() loss.Reading {
	if len(s.query.Along) > 0 {
		// A path may lead through any year, any type, and the context of any run.
		return loss.Reading{Range: archival.Range{All: true}, Names: s.archive.Names()}
	}
	return loss.Reading{
		Range:      s.selection,
		Names:      s.archive.Names(),
		Context:    s.moment.ContextMoment,
		OnlyLinked: s.query.Context == Linked,
	}
}

// skipLostContext moves the range's moment on to the run that has copied its lost context again.
func (s *scope) skipLostContext() {
	if run := s.timeline.PastLostContext(s.moment.Run); run != s.moment.Run {
		s.moment.Run = run
		s.contextWasLost = true
	}
}

// lossWarnings tells of the losses that concern the range, and that do not fail it.
func (s *scope) lossWarnings() (warnings []string) {
	if len(s.accepted) > 0 {
		warnings = append(warnings, "the range may be incomplete: "+describeAccepted(s.accepted))
	}
	if s.contextWasLost {
		warnings = append(warnings, fmt.Sprintf(
			"the range takes its context from the later run %s, which copied it again after a loss", s.moment.Run))
	}
	return warnings
}

// Warnings gives the Notes, and tells of the relationships that a read has left out because of an accepted loss.
func (c Counts) Warnings() []string {
	if c.RelationshipsLost == 0 {
		return c.Notes
	}
	return append(slices.Clone(c.Notes), "the range lacks "+words.Counted(c.RelationshipsLost, "relationship")+
		" of which the archive has lost an end")
}

// Warnings tells of the removals that have taken something of what the run deleted, and of the accepted losses that may
// have.
func (d Deletion) Warnings(ctx context.Context, archive archival.Archive) (warnings []string, err error) {
	if d.Removed > 0 {
		warnings = append(warnings, fmt.Sprintf(
			"%d of the nodes and relationships that the run deleted were erased or have expired", d.Removed))
	}
	assessment, err := loss.Assess(ctx, archive)
	if err != nil {
		return nil, err
	}
	isLater := func(lost loss.Loss) bool { return lost.Run > d.Run }
	accepted := slices.DeleteFunc(assessment.Losses.With(loss.Accepted), isLater)
	if len(accepted) > 0 {
		warnings = append(warnings, "some of what the run deleted may be missing: "+describeAccepted(accepted))
	}
	return warnings, nil
}

// withoutAcceptedLosses leaves out the versions that are missing, of the runs that have an accepted loss and no open
// one. It overwrites the slice.
func (s *scope) withoutAcceptedLosses(ctx context.Context, kind format.Kind, refs []format.Ref) ([]format.Ref, error) {
	if len(s.accepted) == 0 {
		return refs, nil
	}
	isUnexcused := func(ref format.Ref) bool {
		isOfRun := func(lost loss.Loss) bool { return lost.Run == ref.Run }
		return !slices.ContainsFunc(s.accepted, isOfRun) || slices.ContainsFunc(s.open, isOfRun)
	}
	missing, err := loss.MissingVersions(ctx, s.archive, kind, slices.DeleteFunc(slices.Clone(refs), isUnexcused))
	isMissing := map[format.Ref]bool{}
	for _, ref := range missing {
		isMissing[ref] = true
	}
	return slices.DeleteFunc(refs, func(ref format.Ref) bool { return isMissing[ref] }), err
}

func describeAccepted(accepted loss.Losses) string {
	return "the archive has lost " + describeLosses(accepted) + ", and that loss was accepted"
}

// describeLosses gives "12 documents of coldgraph-rel-by, dated 1 Jan 2020 to 31 Dec 2020 (UTC)".
func describeLosses(losses loss.Losses) string {
	text := "documents"
	if count := losses.Count(); count > 0 {
		text = words.Counted(count, "document")
	}
	if indices := indicesOf(losses); len(indices) > 0 {
		text += " of " + words.ShortList(indices)
	}
	if i := slices.IndexFunc(losses, func(lost loss.Loss) bool { return lost.Backup != "" }); i >= 0 {
		text += " by going back to the backup " + losses[i].Backup
	}
	if period, isDated := losses.Period(); isDated {
		text += fmt.Sprintf(", dated %s (UTC)", period.Describe(time.UTC))
	}
	return text
}

// indicesOf lists the indices that are known to have had the lost documents, sorted.
func indicesOf(losses loss.Losses) (indices []string) {
	for _, lost := range losses {
		if lost.Index != "" {
			indices = append(indices, lost.Index)
		}
	}
	slices.Sort(indices)
	return slices.Compact(indices)
}
