package importer

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
)

var errEndNotStored = errors.New("one of its ends cannot be stored")

// importRelationships writes the relationships whose ends the archive has, and defers the others.
func (im *importer) importRelationships(ctx context.Context, relationships []*oldRelationship, result *outcome) error {
	ends, err := im.findEnds(ctx, endRefsOf(relationships))
	if err != nil {
		return err
	}
	return im.writeRelationships(ctx, relationships, ends, result, result.deferRelationship)
}

// importDeferred writes the neighbours that the deferred relationships lack, and then those relationships.
func (im *importer) importDeferred(ctx context.Context, result *outcome) error {
	relationships := result.takeDeferred()
	refs := endRefsOf(relationships)
	ends, err := im.findEnds(ctx, refs)
	if err != nil {
		return err
	}
	for sourceID := range ends {
		delete(refs, sourceID)
	}
	neighbours, err := im.importNeighbours(ctx, refs, result)
	if err != nil {
		return err
	}
	maps.Copy(ends, neighbours)

	giveUp := func(relationship *oldRelationship) {
		result.countNotArchivable(relationship.indexKey(), relationship.origin, errEndNotStored)
	}
	for batch := range slices.Chunk(relationships, im.Settings.BatchSize) {
		if err := im.writeRelationships(ctx, batch, ends, result, giveUp); err != nil {
			return err
		}
	}
	return nil
}

// writeRelationships writes those of the relationships that the archive lacks. It passes one with an unknown end to
// onUnknownEnd instead.
func (im *importer) writeRelationships(
	ctx context.Context, relationships []*oldRelationship, ends knownEnds, result *outcome,
	onUnknownEnd func(*oldRelationship),
) error {
	var candidates []*candidate
	for _, relationship := range relationships {
		start, hasStart := ends[relationship.start.sourceID()]
		end, hasEnd := ends[relationship.end.sourceID()]
		if !hasStart || !hasEnd {
			onUnknownEnd(relationship)
			continue
		}
		c, err := im.relationshipCandidate(relationship, start, end)
		if err != nil {
			result.countNotArchivable(relationship.indexKey(), relationship.origin, err)
			continue
		}
		candidates = append(candidates, c)
	}
	return im.write(ctx, candidates, matchRelationshipCopies, result)
}

func (im *importer) relationshipCandidate(old *oldRelationship, start, end format.End) (*candidate, error) {
	draft, err := format.NewRelationshipDraft(old.sourceID(), time.Time{}, old.Relationship, old.start.id, old.end.id)
	if err != nil {
		return nil, err
	}
	draft.Attach(start, end)
	c := &candidate{Draft: draft, indexKey: old.indexKey(), properties: old.Properties, origin: old.origin}
	if im.mayHaveCopies {
		c.searchKeys = relationshipSearchKeys(old.Relationship, draft)
	}
	return c, nil
}

// relationshipSearchKeys returns the search keys that a run's copy of a relationship may have. They depend on its
// content, and in the source it may still carry the old archiver's flag, with either value.
func relationshipSearchKeys(relationship format.Relationship, draft *format.Draft) []format.Hash {
	keys := []format.Hash{draft.SearchKey()}
	for _, value := range []bool{true, false} {
		flag := format.Property{Key: format.CopiedFlag, Value: value}
		flagged := relationship
		flagged.Properties = append(slices.Clone(relationship.Properties), flag)
		flagged.Properties.Sort()
		if content, err := flagged.Content(); err == nil {
			keys = append(keys, content.DigestBetween(draft.Start.Entity, draft.End.Entity).Short())
		}
	}
	return keys
}

// matchRelationshipCopies is the copyMatcher for relationships. Every possible copy has the candidate's content and
// ends, so any will do, but each matches only one candidate.
func matchRelationshipCopies(_ context.Context, candidates []*candidate) (map[*candidate]format.Header, error) {
	copies := map[*candidate]format.Header{}
	matched := map[format.Entity]bool{}
	for _, c := range candidates {
		for _, copied := range c.possibleCopies {
			if !matched[copied.Entity] {
				copies[c] = copied
				matched[copied.Entity] = true
				break
			}
		}
	}
	return copies, nil
}
