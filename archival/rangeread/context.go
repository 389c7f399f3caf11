package rangeread

import (
	"context"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// readContext emits the nodes of the range's context, and then the relationships between them.
func (r *reader) readContext(ctx context.Context) error {
	if r.query.Context == Linked || r.moment.Run == 0 {
		return nil
	}
	if err := r.scanContext(ctx, format.KindNode, r.emitContextNodes); err != nil {
		return err
	}
	return r.scanContext(ctx, format.KindRelationship, r.emitContextRelationships)
}

// scanContext passes emit what the closing run saw, and then what the application had deleted before that. So an entity
// that was deleted and restored is shown as that run saw it.
func (r *reader) scanContext(
	ctx context.Context, kind format.Kind, emit func(context.Context, []archival.Version) error,
) error {
	seen, remembered, err := r.archive.PlanContextScans(ctx, kind, r.moment.ContextMoment, r.parallel)
	if err != nil || seen.Count()+remembered.Count() == 0 {
		return err
	}
	r.meter.Begin(r.verb+" context "+kind.String()+"s", 0, seen.Count()+remembered.Count())

	visit := func(ctx context.Context, page archival.Page) error {
		versions := make([]archival.Version, page.Len())
		for i := range versions {
			var damage error
			if versions[i], damage = page.Version(i); damage != nil {
				return damaged(damage)
			}
		}
		r.meter.Advance(int64(len(versions)), 0)
		return emit(ctx, versions)
	}
	if err := seen.Read(ctx, visit); err != nil {
		return err
	}
	return remembered.Read(ctx, visit)
}

func (r *reader) emitContextNodes(ctx context.Context, versions []archival.Version) error {
	return r.emitNodes(ctx, asNodes(versions, Context), emittedFlag)
}

func (r *reader) emitContextRelationships(ctx context.Context, versions []archival.Version) error {
	return r.emitRelationships(ctx, r.connectWithinContext(versions))
}

// connectWithinContext returns those of the relationships that are new and have both ends in the context. One of a
// deleted node may lack the other, which has been given a time or was left out since.
func (r *reader) connectWithinContext(versions []archival.Version) []Relationship {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	relationships := make([]Relationship, 0, len(versions))
	for _, version := range versions {
		start, end := r.slots.of(version.Start.Entity), r.slots.of(version.End.Entity)
		if start.role() == Context && end.role() == Context && r.seenRelationships.add(version.Entity) {
			relationships = append(relationships, Relationship{StartID: start.id(), EndID: end.id(), Version: version})
		}
	}
	return relationships
}
