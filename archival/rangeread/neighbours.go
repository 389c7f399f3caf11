package rangeread

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/archival/format"
)

// A batch of pending relationships is full at either of these limits.
const (
	maxPendingCount = lookUpBatchSize / 2 // each has two ends
	maxPendingBytes = 8 << 20
)

// pendingRelationships wait for an end that the sink lacks, so that one lookup finds the neighbours of many pages.
type pendingRelationships struct {
	relationships []Relationship
	bytes         int
}

// add clones the content, which would otherwise keep its whole page in memory.
func (p *pendingRelationships) add(relationship Relationship) {
	relationship.Content = format.Content(strings.Clone(string(relationship.Content)))
	p.relationships = append(p.relationships, relationship)
	p.bytes += len(relationship.Content)
}

func (p *pendingRelationships) full() bool {
	return len(p.relationships) >= maxPendingCount || p.bytes >= maxPendingBytes
}

// take returns the batch, and begins a new one.
func (p *pendingRelationships) take() []Relationship {
	batch := p.relationships
	*p = pendingRelationships{}
	return batch
}

// emitWithNeighbours emits the neighbours that a batch of pending relationships needs, and then those relationships.
func (r *reader) emitWithNeighbours(ctx context.Context, batch []Relationship) error {
	if len(batch) == 0 {
		return nil
	}
	kept, err := r.emitNeighbours(ctx, batch)
	if err != nil {
		return err
	}
	return r.emitRelationships(ctx, kept)
}

// emitNeighbours returns the relationships that are not left out, with the ids of their ends.
func (r *reader) emitNeighbours(ctx context.Context, batch []Relationship) ([]Relationship, error) {
	r.neighbourMutex.Lock()
	defer r.neighbourMutex.Unlock()
	choices, err := r.chooseNeighbours(ctx, batch)
	if err != nil {
		return nil, err
	}
	batch, err = r.excuseMissingEnds(batch, choices)
	if err != nil {
		return nil, err
	}
	r.recordRoles(choices)
	kept, needed := r.dropLeftOut(batch, choices)
	if err := r.emitChosen(ctx, needed, 0); err != nil {
		return nil, err
	}
	r.connectEnds(kept)
	return kept, nil
}

// chooseNeighbours chooses a version for each end that has no id yet. It leaves out one that the archive lacks.
func (r *reader) chooseNeighbours(ctx context.Context, batch []Relationship) (map[format.Entity]choice, error) {
	ends := r.unnumberedEnds(batch)
	choices, err := r.chooseEnds(ctx, slices.Clone(ends))
	if err != nil || len(choices) == len(ends) {
		return choices, err
	}

	// While a copy runs, a relationship can become searchable before its ends do.
	if err := r.archive.Refresh(ctx); err != nil {
		return nil, err
	}
	return r.chooseEnds(ctx, ends)
}

// excuseMissingEnds fails if an end has neither an id nor a choice, unless its loss was accepted. It drops a withdrawn
// relationship with such an end, which is what remains after a lost node was copied again as a new entity. It
// overwrites the slice.
func (r *reader) excuseMissingEnds(batch []Relationship, choices map[format.Entity]choice) ([]Relationship, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	isMissing := func(end format.Entity) bool { return choices[end].role == 0 && !r.slots.of(end).numbered() }
	batch = slices.DeleteFunc(batch, func(relationship Relationship) bool {
		isWithdrawn := relationship.Ending.Cause == format.Withdrawn
		return isWithdrawn && (isMissing(relationship.Start.Entity) || isMissing(relationship.End.Entity))
	})
	for i := range batch {
		for _, end := range batch[i].ends() {
			if !isMissing(end) {
				continue
			}
			if !r.dropsDangling {
				return nil, missingEnd(end, batch[i].Entity)
			}
			choices[end] = choice{role: lost}
		}
	}
	return batch, nil
}

// chooseEnds first asks for the versions that the context holds, unless it has read those already. A context node may
// have one for each night, and the others need not be read then.
func (r *reader) chooseEnds(ctx context.Context, ends []format.Entity) (map[format.Entity]choice, error) {
	inContext := map[format.Entity]choice{}
	if r.query.Context == Linked && r.moment.Run != 0 && !r.moment.predatesContext && len(ends) > 0 {
		headers, err := r.archive.SeenAt(ctx, ends, r.moment.ContextMoment)
		if err != nil {
			return nil, err
		}
		seen := make(map[format.Entity]format.Header, len(headers))
		for _, header := range headers {
			seen[header.Entity] = header
		}
		ends = slices.DeleteFunc(ends, func(end format.Entity) bool {
			header, found := seen[end]
			if found {
				inContext[end] = choice{header, Context}
			}
			return found
		})
	}
	others, err := r.chooseVersions(ctx, ends, r.chooseNeighbour)
	maps.Copy(inContext, others)
	return inContext, err
}

// unnumberedEnds lists the ends that have no id yet, each once.
func (r *reader) unnumberedEnds(batch []Relationship) []format.Entity {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	ends := map[format.Entity]bool{}
	for i := range batch {
		for _, end := range batch[i].ends() {
			if !r.slots.of(end).numbered() {
				ends[end] = true
			}
		}
	}
	return slices.Collect(maps.Keys(ends))
}

// recordRoles gives each chosen neighbour a slot, so that later relationships can be left out without a lookup.
func (r *reader) recordRoles(choices map[format.Entity]choice) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for entity, chosen := range choices {
		r.slots.set(entity, chosenSlot(chosen.role))
	}
}

// dropLeftOut counts the relationships that are left out. It returns the others, and the choices that those need.
func (r *reader) dropLeftOut(
	batch []Relationship, choices map[format.Entity]choice,
) (kept []Relationship, needed map[format.Entity]choice) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	kept = batch[:0]
	needed = map[format.Entity]choice{}
	for _, relationship := range batch {
		if r.leavesOut(&relationship, r.slots.of(relationship.Start.Entity), r.slots.of(relationship.End.Entity)) {
			r.countLeftOut(&relationship)
			continue
		}
		kept = append(kept, relationship)
		for _, end := range relationship.ends() {
			if chosen, unnumbered := choices[end]; unnumbered {
				needed[end] = chosen
			}
		}
	}
	return kept, needed
}

// connectEnds gives relationships the ids of their ends, which the sink must have, and marks those ends as emitted.
func (r *reader) connectEnds(relationships []Relationship) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for i := range relationships {
		relationship := &relationships[i]
		r.slots.set(relationship.Start.Entity, r.slots.of(relationship.Start.Entity)|emittedFlag)
		r.slots.set(relationship.End.Entity, r.slots.of(relationship.End.Entity)|emittedFlag)
		relationship.StartID = r.slots.of(relationship.Start.Entity).id()
		relationship.EndID = r.slots.of(relationship.End.Entity).id()
	}
}
