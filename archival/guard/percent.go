package guard

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// maxUnweighed is how many entities of one label or type may go without being weighed alone. A small label is often due
// whole, and says little about the rules.
const maxUnweighed = 100

// Budget is how many of the entities that the rules match one run may delete.
func Budget(matched int64, maxPercent float64) int64 {
	const roundingSlack = 1e-6
	return int64(math.Floor(float64(matched)*maxPercent/100 + roundingSlack))
}

// Kept counts the due entities that a purge will keep.
type Kept struct {
	runs.Breakdown
	// DueByThemselves counts those of them that are due by a time of their own.
	DueByThemselves runs.EntityCounts
}

// A Source counts what is live, as neo4jdb.Database does.
type Source interface {
	CountLive(ctx context.Context, key format.IndexKey) (int64, error)
}

// A PercentCheck refuses to delete more than Max percent of the nodes that the rules match, of the relationships that
// they match, or of any one label or type.
type PercentCheck struct {
	Source Source
	// Tally has what is due and what the rules match, and all that the run has deleted so far.
	Tally *runs.Tally
	Max   float64
}

// Check weighs all that is due and not kept. Its result names the largest share.
func (c PercentCheck) Check(ctx context.Context, kept Kept) (Result, error) {
	shares, err := c.sharesByName(ctx, kept)
	if err != nil {
		return Result{}, err
	}
	return checkShares(c.Max, append(c.sharesOfRules(kept), shares...)), nil
}

// checkShares goes by the largest of the shares, of which there must be one at least.
func checkShares(maxPercent float64, shares []share) Result {
	largest := shares[0]
	for _, other := range shares[1:] {
		if other.percent() > largest.percent() {
			largest = other
		}
	}

	if largest.deleting <= 0 {
		return Pass(Percent, "nothing would be deleted")
	}
	reason := fmt.Sprintf("%s of the %s %s would be deleted: %.1f%%, where the limit is %g%%",
		humanize.Comma(largest.deleting), humanize.Comma(largest.whole()), largest.noun, largest.percent(), maxPercent)
	if largest.deleting <= Budget(largest.whole(), maxPercent) {
		return Pass(Percent, reason)
	}
	hint := fmt.Sprintf("if that is meant, pass --max-delete-percent %.0f", math.Ceil(largest.percent()))
	return Refuse(Percent, reason, hint)
}

// sharesOfRules weighs the entities with a time of their own against all that the rules give one.
func (c PercentCheck) sharesOfRules(kept Kept) []share {
	return []share{
		{
			noun:     "nodes that the rules match",
			deleting: c.Tally.Nodes.Due - c.Tally.Dependents - kept.DueByThemselves.Nodes,
			of:       c.Tally.Matched,
		},
		{
			noun:     "relationships that the rules match",
			deleting: c.Tally.DueByType - kept.DueByThemselves.Relationships,
			of:       c.Tally.MatchedRelationships,
		},
	}
}

// sharesByName weighs each label and type against all that the source had of it when the purge began.
func (c PercentCheck) sharesByName(ctx context.Context, kept Kept) (shares []share, err error) {
	add := func(kind format.Kind, noun string, byName map[string]*runs.Counts) error {
		for _, name := range slices.Sorted(maps.Keys(byName)) {
			key := format.IndexKey{Kind: kind, Name: name}
			deleting := byName[name].Due - kept.Of(key)
			if deleting <= maxUnweighed {
				continue
			}
			live, err := c.Source.CountLive(ctx, key)
			if err != nil {
				return err
			}
			shares = append(shares,
				share{noun: format.LabelName(name) + " " + noun, deleting: deleting, of: live + byName[name].Deleted})
		}
		return nil
	}
	if err := add(format.KindNode, "nodes", c.Tally.Labels); err != nil {
		return nil, err
	}
	err = add(format.KindRelationship, "relationships", c.Tally.Types)
	return shares, err
}

type share struct {
	noun         string
	deleting, of int64
}

// whole is never less than what is deleted, though the two were counted at different times.
func (s share) whole() int64 { return max(s.of, s.deleting, 1) }

func (s share) percent() float64 { return 100 * float64(s.deleting) / float64(s.whole()) }
