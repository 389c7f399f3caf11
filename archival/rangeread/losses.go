package rangeread

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/loss"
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
	concerning := assessment.Losses.Concerning(s.selection, s.archive.Names())
	s.accepted = concerning.With(loss.Accepted)
	s.dropsDangling = assessment.Losses.ExcuseMissingEnds()
	open := concerning.With(loss.Open)
	if len(open) == 0 {
		return nil
	}

	lost := describeLosses(open)
	isSpared := func(index string) bool { return !slices.Contains(indicesOf(open), index) }
	if deleted := slices.DeleteFunc(assessment.DeletedIndices, isSpared); len(deleted) > 0 {
		lost = "the index " + words.ShortList(deleted)
	}
	return usererror.New("the range cannot be read whole: the archive has lost "+lost,
		"`coldgraph verify` lists the loss. Restore the index from a backup, or run `coldgraph archive` to copy again "+
			"what is still in the source, or confirm with `coldgraph verify --accept-loss` that it is gone for good")
}

// lossWarnings tells of the accepted losses that concern the range.
func (s *scope) lossWarnings() []string {
	if len(s.accepted) == 0 {
		return nil
	}
	return []string{"the range may be incomplete: the archive has lost " + describeLosses(s.accepted) +
		", and that loss was accepted"}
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
