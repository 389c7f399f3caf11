package verify

import (
	"context"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
)

func (v *verifier) hasSeenNode(node format.Entity) bool { return v.read.nodes.has(nodeHash(node)) }

func (v *verifier) hasSeenBothEnds(relationship *format.Document) bool {
	return v.hasSeenNode(relationship.Start.Entity) && v.hasSeenNode(relationship.End.Entity)
}

// needsItsEnds reports whether a document is a relationship that has neither a newer version nor been withdrawn.
func needsItsEnds(document *format.Document) bool {
	return document.Kind == format.KindRelationship && document.Ending.Stands()
}

// checkEnds reports those of the relationships that end on a node without any document.
func (v *verifier) checkEnds(ctx context.Context, relationships []suspect, found findings) error {
	if !v.accepting && v.assessment.Losses.ExcuseMissingEnds() {
		return nil
	}
	missing, err := v.missingEnds(ctx, relationships)
	if err != nil {
		return err
	}
	dangling := slices.DeleteFunc(relationships, func(relationship suspect) bool {
		return !missing[relationship.Start.Entity] && !missing[relationship.End.Entity]
	})
	versions, err := v.archive.HeadersOf(ctx, format.KindRelationship, entitiesOf(dangling))
	if err != nil {
		return err
	}
	for _, relationship := range dangling {
		// Only the newest version counts, since a later one may end on another entity.
		// Format 1 marks none as superseded.
		isLater := func(version format.Header) bool { return version.Compare(relationship.Header) > 0 }
		if !slices.ContainsFunc(versions[relationship.Entity], isLater) {
			finding := found.of(MissingEnd)
			finding.add(relationship.raw.Index, relationship.Run, relationship.raw.Path(), relationship.times()...)
		}
	}
	return nil
}

// missingEnds returns the ends of these relationships that have no document.
func (v *verifier) missingEnds(ctx context.Context, relationships []suspect) (map[format.Entity]bool, error) {
	missing := map[format.Entity]bool{}
	for _, relationship := range relationships {
		for _, end := range [...]format.Entity{relationship.Start.Entity, relationship.End.Entity} {
			if !v.hasSeenNode(end) {
				missing[end] = true
			}
		}
	}
	err := v.lookUpWithRefresh(ctx, func() (foundAll bool, err error) {
		versions, err := v.archive.HeadersOf(ctx, format.KindNode, slices.Collect(maps.Keys(missing)))
		if err != nil {
			return false, err
		}
		maps.DeleteFunc(missing, func(end format.Entity, _ bool) bool { return len(versions[end]) > 0 })
		return len(missing) == 0, nil
	})
	return missing, err
}
