package copier

import (
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// withdrawDependents takes dependents out of their ranges. ties are the withdrawn relationships to their owners.
func (r review) withdrawDependents(ctx context.Context, ties []archival.Version, fates map[format.Entity]fate) error {
	held, err := r.findStillHeld(ctx, ties, fates)
	if err != nil {
		return err
	}
	var dependents []format.Entity
	stale := map[neo4jdb.Element]bool{}
	for _, tie := range ties {
		dependent := tie.Dependent()
		if held[dependent] {
			continue
		}
		dependents = append(dependents, dependent)
		if now := fates[dependent]; now.isLiveAndNotDue() && now.storedAsDue {
			stale[neo4jdb.NodeElement(now.id)] = true
		}
	}

	// Only a version that has ended can be withdrawn. A dependent whose new owner has the same time is unchanged, so it
	// needs a new version to end the due one.
	if len(stale) > 0 {
		if _, err := r.Recopy(ctx, Recopy{Elements: stale, Renew: stale}); err != nil {
			return err
		}
		if err := r.Writer.Refresh(ctx); err != nil {
			return err
		}
	}
	return r.withdrawLastDue(ctx, format.KindNode, dependents)
}

// findStillHeld returns the dependents that are not due, and that another archived relationship ties to their owner.
func (r review) findStillHeld(
	ctx context.Context, ties []archival.Version, fates map[format.Entity]fate,
) (map[format.Entity]bool, error) {
	inQuestion := slices.DeleteFunc(slices.Clone(ties), func(tie archival.Version) bool {
		return !fates[tie.Dependent()].isLiveAndNotDue()
	})
	if len(inQuestion) == 0 {
		return nil, nil
	}
	if err := r.Writer.Refresh(ctx); err != nil { // An earlier batch may have ended the other one.
		return nil, err
	}
	withdrawn := map[format.Entity]bool{}
	for _, tie := range ties {
		withdrawn[tie.Entity] = true
	}
	held := map[format.Entity]bool{}
	return held, r.eachBetweenSameEnds(ctx, inQuestion, func(other archival.Version) {
		if other.Owner != format.NeitherSide && !withdrawn[other.Entity] && r.Writer.Holders.IsLive(other.Header) {
			held[other.Dependent()] = true
		}
	})
}
