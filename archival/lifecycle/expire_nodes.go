package lifecycle

import (
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// findOldNodes fills expired, lingering, others and neighbours.
func (e *expiry) findOldNodes(ctx context.Context) error {
	wereOld := entitySet{}
	err := e.archive.EachAgedNode(ctx, e.age(), func(versions []format.Header) error {
		for _, version := range versions {
			switch {
			case version.IsDue() && e.isOld(version):
				wereOld.add(version.Entity)
			case version.Context && !e.keepsContext(version):
				e.others.add(version.Entity)
			case !version.Context && e.isOld(version): // An erasure may have taken its last relationship.
				e.others.add(version.Entity)
			case !version.IsDue() && !version.Context:
				e.neighbours.add(version.Entity)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}

	return eachHistory(ctx, e.archive, wereOld, func(histories [][]format.Header) error {
		newest := make([]*format.Document, len(histories))
		for i, versions := range histories {
			newest[i] = &format.Document{Header: format.NewestDue(versions)}
		}
		waiting, err := e.awaitingPurge(ctx, newest)
		for i, versions := range histories {
			if due := newest[i].Header; e.isOld(due) && !waiting.Has(due.Ref()) {
				e.noteOld(due, versions)
			}
		}
		return err
	})
}

// noteOld takes a node whose newest due version is old.
func (e *expiry) noteOld(due format.Header, versions []format.Header) {
	if hold := e.held.holdOnNode(due); hold != nil {
		if e.spared.Held == nil {
			e.spared.Held = map[string]int64{}
		}
		e.spared.Held[hold.Name]++
		return
	}
	e.expired.add(due.Entity)
	newest := slices.MaxFunc(versions, format.Header.Compare)
	hasLaterTime := !newest.Time.IsZero() && !e.isOld(newest)
	if hasLaterTime || slices.ContainsFunc(versions, e.keepsContext) || slices.ContainsFunc(versions, isTimelessEnd) {
		e.lingering.add(due.Entity)
	}
}

// isTimelessEnd is true of a stub, and of a neighbour that format 1 stored. A range shows those like its context.
func isTimelessEnd(version format.Header) bool {
	return !version.IsDue() && !version.Context && version.IsTimeless()
}

// keepsContext reports whether a version of a node is context that a remaining range or a hold needs.
func (e *expiry) keepsContext(version format.Header) bool {
	return version.Context && (e.remaining.Has(version) || e.held.holdOnNode(version) != nil)
}

// chooseNodes adds the versions of nodes to the change. The relationships must have been chosen.
func (e *expiry) chooseNodes(ctx context.Context) error {
	choose := func(histories [][]format.Header) error {
		for _, versions := range histories {
			e.chooseVersions(versions)
		}
		return nil
	}
	if err := eachHistory(ctx, e.archive, e.expired, choose); err != nil {
		return err
	}
	return eachHistory(ctx, e.archive, e.others, func(histories [][]format.Header) error {
		histories = slices.DeleteFunc(histories, func(versions []format.Header) bool {
			return e.expired.has(versions[0].Entity)
		})
		if err := e.noteLinks(ctx, histories); err != nil {
			return err
		}
		return choose(histories)
	})
}

// noteLinks adds those of the nodes to linked on which a relationship ends that stays. It passes over a node that keeps
// a version anyway, which may be a hub.
func (e *expiry) noteLinks(ctx context.Context, histories [][]format.Header) error {
	inDoubt := entitySet{}
	for _, versions := range histories {
		if !e.isWanted(versions) {
			inDoubt.add(versions[0].Entity)
		}
	}
	return eachRelationshipOf(ctx, e.archive, inDoubt, func(relationship *archival.StoredVersion) {
		if !e.change.has(relationship.Header) {
			e.linked.addEnds(&relationship.Document)
		}
	})
}

// isWanted reports whether a node stays for its own sake, as due or as context.
func (e *expiry) isWanted(versions []format.Header) bool {
	isDue := !format.NewestDue(versions).IsZero() && !e.expired.has(versions[0].Entity)
	return isDue || slices.ContainsFunc(versions, e.keepsContext)
}

// chooseVersions decides on each version of one node.
func (e *expiry) chooseVersions(versions []format.Header) {
	node := versions[0].Entity
	isExpired, isWanted := e.expired.has(node), e.isWanted(versions)
	// A relationship that stays shows the node as it was, unless the context has it.
	isNeededAsEnd := e.linked.has(node) && !isWanted
	newest := slices.MaxFunc(versions, format.Header.Compare)
	for _, version := range versions {
		var stays bool
		switch {
		case version.Context:
			stays = e.keepsContext(version) || (isNeededAsEnd && version == newest)
		case version.IsDue():
			stays = !isExpired || isNeededAsEnd
		default:
			stays = isWanted || isNeededAsEnd || e.held.holdOnNode(version) != nil
		}
		if !stays {
			e.change.add(version)
		}
	}
	if isExpired && isNeededAsEnd {
		e.spared.Linked++
	}
}
