package guard

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// Budget is how many of the entities that the rules match one run may delete.
func Budget(matched int64, maxPercent float64) int64 {
	const roundingSlack = 1e-6
	return int64(math.Floor(float64(matched)*maxPercent/100 + roundingSlack))
}

// Exempt counts the due entities that a purge will keep by design.
type Exempt struct{ Nodes, Relationships int64 }

// CountProtected estimates how much of what is due was written by protected runs.
func CountProtected(
	ctx context.Context, counter archival.Counter, protected map[format.RunID]bool, cutoff time.Time,
) (Exempt, error) {
	if len(protected) == 0 {
		return Exempt{}, nil
	}
	counts, err := counter.CountWrittenOlderThan(ctx, slices.Sorted(maps.Keys(protected)), cutoff)
	return Exempt(counts), err
}

// CheckPercent refuses to delete more than maxPercent of the nodes, or of the relationships, that the rules match. It
// weighs only the due entities with a time of their own.
func CheckPercent(tally *runs.Tally, exempt Exempt, maxPercent float64) Result {
	nodes := share{
		noun:     "nodes",
		deleting: tally.Nodes.Due - tally.Nodes.NotArchivable - tally.Dependents - exempt.Nodes,
		matched:  tally.Matched,
	}
	relationships := share{
		noun:     "relationships",
		deleting: tally.DueByType - exempt.Relationships,
		matched:  tally.MatchedRelationships,
	}
	larger := nodes
	if relationships.percent() > nodes.percent() {
		larger = relationships
	}
	if larger.deleting <= 0 {
		return Pass(Percent, "nothing would be deleted")
	}
	reason := fmt.Sprintf("%s of the %s %s that the rules match would be deleted: %.1f%%, where the limit is %g%%",
		humanize.Comma(larger.deleting), humanize.Comma(larger.matched), larger.noun, larger.percent(), maxPercent)
	if larger.deleting <= Budget(larger.whole(), maxPercent) {
		return Pass(Percent, reason)
	}
	hint := fmt.Sprintf("if that is meant, pass --max-delete-percent %.0f", math.Ceil(larger.percent()))
	return Refuse(Percent, reason, hint)
}

type share struct {
	noun              string
	deleting, matched int64
}

// whole is never less than what is deleted, though the two were counted at different times.
func (s share) whole() int64 { return max(s.matched, s.deleting, 1) }

func (s share) percent() float64 { return 100 * float64(s.deleting) / float64(s.whole()) }
