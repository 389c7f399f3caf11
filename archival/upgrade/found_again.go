package upgrade

import (
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// markFoundAgain picks out the comebacks that are the purged entity itself, as after the source went back to a backup,
// which format 1 could not notice. A node is found again if it has the same content, time and true key. A relationship
// is if it is unchanged too, and came back with its ends.
func (u *upgrader) markFoundAgain(ctx context.Context, kind format.Kind, steps []*step) error {
	equal := slices.DeleteFunc(slices.Clone(steps), func(s *step) bool { return !isEqualComeback(s) })
	for batch := range slices.Chunk(equal, lookUpSize) {
		refs := make([]format.Ref, len(batch))
		for i, s := range batch {
			refs[i] = s.version.Ref()
		}
		documents, err := u.documentsOf(ctx, kind, refs)
		if err != nil {
			return err
		}
		batch = slices.DeleteFunc(batch, func(s *step) bool { return documents[s.version.Ref()] == nil })

		if kind == format.KindRelationship {
			err = u.markRelationshipsFoundAgain(ctx, batch, documents)
		} else {
			err = u.markNodesFoundAgain(ctx, batch, documents)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isEqualComeback is false if the purged entity was restored meanwhile, since the source then had both.
func isEqualComeback(s *step) bool {
	if s.link != comeback || s.previous.followers > 1 {
		return false
	}
	purged := s.previous.version
	return purged.Digest == s.version.Digest && purged.Time.Equal(s.version.Time)
}

func (u *upgrader) markNodesFoundAgain(
	ctx context.Context, comebacks []*step, documents map[format.Ref]*format.Document,
) error {
	for _, s := range comebacks {
		hasTrueKey, err := u.judge.HasTrueKey(ctx, documents[s.version.Ref()])
		if err != nil {
			return err
		}
		if hasTrueKey {
			s.link = foundAgain
		}
	}
	return nil
}

// markRelationshipsFoundAgain relies on the nodes not being parted yet.
func (u *upgrader) markRelationshipsFoundAgain(
	ctx context.Context, comebacks []*step, documents map[format.Ref]*format.Document,
) error {
	var ends []format.Entity
	for _, document := range documents {
		ends = append(ends, document.Start.Entity, document.End.Entity)
	}
	stepsOf, err := u.retraceNodes(ctx, ends)
	if err != nil {
		return err
	}
	for _, s := range comebacks {
		document := documents[s.version.Ref()]
		if cameBackWithEnds(s, slices.Concat(stepsOf[document.Start.Entity], stepsOf[document.End.Entity])) {
			s.link = foundAgain
		}
	}
	return nil
}

func (u *upgrader) retraceNodes(ctx context.Context, nodes []format.Entity) (map[format.Entity][]*step, error) {
	headers, err := u.headersOf(ctx, format.KindNode, nodes)
	if err != nil {
		return nil, err
	}
	lineages, err := u.lineagesOf(ctx, format.KindNode, headers, archival.IDWindow{})
	if err != nil {
		return nil, err
	}
	stepsOf := make(map[format.Entity][]*step, len(lineages))
	var all []*step
	for node, versions := range lineages {
		stepsOf[node] = u.retrace(versions)
		all = append(all, stepsOf[node]...)
	}
	return stepsOf, u.markFoundAgain(ctx, format.KindNode, all)
}

// cameBackWithEnds reports whether an end came back while a relationship was purged, and each that did was found again.
func cameBackWithEnds(relationship *step, stepsOfEnds []*step) (found bool) {
	for _, end := range stepsOfEnds {
		if end.link != comeback && end.link != foundAgain {
			continue
		}
		meanwhile := end.previous.purge.Compare(relationship.previous.purge) >= 0 && end.run <= relationship.run
		if meanwhile && end.link == comeback {
			return false
		}
		found = found || meanwhile
	}
	return found
}
