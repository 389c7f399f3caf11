package restore

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/rangeread"
)

// load reads the selection twice, since far ends come among the relationships.
func (w *loader) load(ctx context.Context, write bool) (rangeread.Counts, error) {
	verb := "checking"
	if write {
		verb = "loading"
	}
	w.tally, w.members, w.sum = newTally(w.Describe(w.Zone)), nil, format.Checksum{}
	complete, err := w.loadNodes(ctx, verb, write)
	if err != nil {
		return rangeread.Counts{}, err
	}
	return w.loadLinks(ctx, verb, write, complete)
}

// loadNodes reports whether the database then has every node.
func (w *loader) loadNodes(ctx context.Context, verb string, write bool) (complete bool, err error) {
	spare := map[format.Digest]int32{}
	for _, node := range w.held {
		spare[node.digest]++
	}
	_, err = w.read(ctx, w.Archive, w.Meter, verb, func(ctx context.Context, page []rangeread.Node) error {
		parcels := make([]*parcel, len(page))
		w.mutex.Lock()
		for i, node := range page {
			parcels[i] = &parcel{Version: node.Version, found: take(spare, node.Digest)}
			w.members = append(w.members, member{entity: node.Entity, digest: node.Digest})
		}
		w.mutex.Unlock()
		return w.add(ctx, parcels, write)
	}, func(context.Context, []rangeread.Relationship) error { return nil })
	complete = len(w.held) == len(w.members)
	if err == nil && (len(spare) > 0 || (!complete && len(w.links) > 0)) {
		err = ErrOccupied
	}
	return complete, err
}

func (w *loader) loadLinks(ctx context.Context, verb string, write, complete bool) (rangeread.Counts, error) {
	if complete {
		w.pair()
	}
	var ids []int64 // by dense id
	spare := maps.Clone(w.links)
	counts, err := w.read(ctx, w.Archive, w.Meter, verb, func(_ context.Context, page []rangeread.Node) error {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		for _, node := range page {
			ids = append(ids, make([]int64, max(0, int(node.ID)+1-len(ids)))...)
			if !complete {
				continue
			}
			i, known := slices.BinarySearchFunc(w.members, node.Entity, func(m member, e format.Entity) int { return m.entity.Compare(e) })
			if !known {
				return errors.New("a run added to this range while it was being loaded; empty the database, and load it again when that run is over")
			}
			ids[node.ID] = w.members[i].id
			w.sum.AddNode(w.members[i].id, w.members[i].digest)
		}
		return nil
	}, func(ctx context.Context, page []rangeread.Relationship) error {
		parcels := linkParcels(page)
		w.mutex.Lock()
		for _, p := range parcels {
			p.link.Start, p.link.End = ids[p.seats[0]], ids[p.seats[1]]
			p.found = len(spare) > 0 && take(spare, likeness(p.link.Start, p.link.End, p.Content))
			w.sum.AddRelationship(p.link.Start, p.link.End, p.Content)
		}
		w.mutex.Unlock()
		return w.add(ctx, parcels, write)
	})
	if err == nil && len(spare) > 0 {
		err = ErrOccupied
	}
	return counts, err
}

// add creates those parcels that the database lacks.
func (w *loader) add(ctx context.Context, parcels []*parcel, write bool) error {
	var missing []*parcel
	for _, p := range parcels {
		if p.found {
			w.tally.live(p)
			continue
		}
		if w.tally.restored(p, false); write {
			if err := p.decode(); err != nil {
				return err
			}
			missing = append(missing, p)
		}
	}
	if err := w.courier.deliver(ctx, missing); err != nil {
		return err
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for _, p := range missing {
		if p.conflict != "" {
			return fmt.Errorf("create the %s: %s", name(p, nil), p.conflict)
		}
		if p.Kind != format.KindRelationship {
			w.held = append(w.held, heldNode{p.Digest, p.id})
		}
	}
	return nil
}

// pair gives each member its id, and leaves them in the order of their entities.
func (w *loader) pair() {
	slices.SortFunc(w.held, func(a, b heldNode) int {
		return cmp.Or(bytes.Compare(a.digest[:], b.digest[:]), cmp.Compare(a.id, b.id))
	})
	slices.SortFunc(w.members, func(a, b member) int {
		return cmp.Or(bytes.Compare(a.digest[:], b.digest[:]), a.entity.Compare(b.entity))
	})
	for i := range w.members {
		w.members[i].id = w.held[i].id
	}
	slices.SortFunc(w.members, func(a, b member) int { return a.entity.Compare(b.entity) })
}

// take removes one from a multiset, if it is there.
func take[K comparable](spare map[K]int32, key K) bool {
	count := spare[key]
	if spare[key]--; count <= 1 {
		delete(spare, key)
	}
	return count > 0
}
