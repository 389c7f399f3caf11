package purge

import (
	"context"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/identity"
	"github.com/coldgraph/coldgraph/archival/locate"
	"github.com/coldgraph/coldgraph/archival/marker"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/rules"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// No marker can tell the outcome of a batch that was open when the source went back to a backup, or that was left open
// by a release of archive format 1, which wrote no markers. Each of its entities is then taken for what the source
// shows. An edited one counts as deleted, so that a doubt ends in a duplicate and never in a loss.

// nodesFirst is the order in which the kinds are looked for, since a relationship is known by its ends.
var nodesFirst = []format.Kind{format.KindNode, format.KindRelationship}

// inferOutcome stands in for marker.Protocol.ReadOutcome.
func inferOutcome(
	ctx context.Context, session *runs.Session, source *neo4jdb.Database, ruleSet rules.Rules,
) (marker.Outcome, error) {
	state := session.ArchiveState()
	position := state.Position()
	receipt, err := session.Archive.Receipt(ctx, position.Run, position.Batch)
	if err != nil {
		return marker.Outcome{}, err
	}
	var deleted elementSet
	switch {
	case receipt != nil:
		deleted = elementsOf(receipt)
	case session.HasStore(source.StoreID): // Another store cannot say.
		if err := source.Await(ctx, position.String(), nil); err != nil {
			return marker.Outcome{}, err
		}
		locator, err := locate.New(ctx, source, session.Archive, ruleSet)
		if err != nil {
			return marker.Outcome{}, err
		}
		deleted, err = findMissing(ctx, session.Archive, locator, state.Open)
		if err != nil {
			return marker.Outcome{}, err
		}
	}
	return marker.Outcome{Committed: len(deleted) > 0, Skipped: skippedOf(state.Open, deleted)}, nil
}

func elementsOf(receipt *format.Receipt) elementSet {
	elements := elementSet{}
	for _, kind := range nodesFirst {
		for _, ref := range receipt.Refs(kind) {
			elements[neo4jdb.ElementOf(kind, ref.ID)] = true
		}
	}
	return elements
}

// findMissing returns what a batch lists, and the source does not have as it was.
func findMissing(
	ctx context.Context, archive archival.DocumentReader, locator *locate.Locator, open *runs.OpenBatch,
) (elementSet, error) {
	missing := elementSet{}
	missingNodes := map[format.Entity]bool{}
	for _, kind := range nodesFirst {
		refs := refsOf(open, kind)
		for _, ref := range refs {
			missing[neo4jdb.ElementOf(kind, ref.ID)] = true
		}
		versions, err := archive.IntactVersions(ctx, kind, refs)
		if err != nil {
			return nil, err
		}
		verdicts, err := locator.LookFor(ctx, versions)
		if err != nil {
			return nil, err
		}
		for i, version := range versions {
			lacksEnd := missingNodes[version.Start.Entity] || missingNodes[version.End.Entity]
			if verdicts[i] == identity.Unchanged && !lacksEnd {
				delete(missing, neo4jdb.ElementOf(kind, version.Source.ID))
			} else if kind != format.KindRelationship {
				missingNodes[version.Entity] = true
			}
		}
	}
	return missing, nil
}

func refsOf(open *runs.OpenBatch, kind format.Kind) (refs []format.Ref) {
	for _, listed := range open.ByIndex {
		if listed.IndexKey.Kind == kind {
			refs = append(refs, listed.Refs...)
		}
	}
	return refs
}
