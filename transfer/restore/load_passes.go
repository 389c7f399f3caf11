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

// A loadMode says whether a load writes. Its text begins the names of the meter's phases.
type loadMode string

const (
	checkOnly     loadMode = "checking"
	createMissing loadMode = "loading"
)

var errRangeGrew = errors.New("a run added to this range while it was being loaded; " +
	"empty the database, and load it again when that run is over")

// load reads the selection twice, because neighbours come among the relationships, and all nodes must exist first.
func (l *loader) load(ctx context.Context, mode loadMode) (rangeread.Counts, error) {
	l.counter = newCounter(l.Selection.Describe(l.Zone))
	l.rangeNodes = nil
	l.checksum = format.Checksum{}
	if err := l.loadNodes(ctx, mode); err != nil {
		return rangeread.Counts{}, err
	}
	return l.loadRelationships(ctx, mode)
}

func (l *loader) hasAllNodes() bool { return len(l.liveNodes) == len(l.rangeNodes) }

// loadNodes is the first pass.
func (l *loader) loadNodes(ctx context.Context, mode loadMode) error {
	unmatched := map[format.Digest]int32{}
	for _, node := range l.liveNodes {
		unmatched[node.digest]++
	}
	handlers := pageHandlers{
		nodes: func(ctx context.Context, page []rangeread.Node) error {
			nodes, err := shownItems(page)
			if err != nil {
				return err
			}
			l.mutex.Lock()
			for _, node := range nodes {
				node.found = takeOne(unmatched, node.Digest)
				l.rangeNodes = append(l.rangeNodes, rangeNode{entity: node.Entity, digest: node.Digest})
			}
			l.mutex.Unlock()
			return l.addMissing(ctx, nodes, mode)
		},
		relationships: func(context.Context, []rangeread.Relationship) error { return nil },
	}
	if _, err := l.Selection.read(ctx, l.Archive, l.Meter, string(mode), handlers); err != nil {
		return err
	}
	// An earlier attempt at this load cannot have made a relationship while it lacked a node.
	hasRelationshipsTooEarly := !l.hasAllNodes() && len(l.liveRelationships) > 0
	if len(unmatched) > 0 || hasRelationshipsTooEarly {
		return ErrOccupied
	}
	return nil
}

// shownItems gives each node the content that a snapshot has.
func shownItems(page []rangeread.Node) ([]*item, error) {
	items := nodeItems(page)
	for i, it := range items {
		shown, err := page[i].Shown()
		if err != nil {
			return nil, err
		}
		if shown != it.Content {
			it.Content = shown
			it.Digest = shown.Digest()
		}
	}
	return items, nil
}

// loadRelationships is the second pass. It also sums up the checksum.
func (l *loader) loadRelationships(ctx context.Context, mode loadMode) (rangeread.Counts, error) {
	if l.hasAllNodes() {
		l.assignIDs()
	}
	pass := &relationshipPass{loader: l, mode: mode, unmatched: maps.Clone(l.liveRelationships)}
	handlers := pageHandlers{nodes: pass.learnIDs, relationships: pass.add}
	counts, err := l.Selection.read(ctx, l.Archive, l.Meter, string(mode), handlers)
	if err == nil && len(pass.unmatched) > 0 {
		return counts, ErrOccupied
	}
	return counts, err
}

// A relationshipPass shares the loader's mutex.
type relationshipPass struct {
	loader    *loader
	mode      loadMode
	ids       []int64               // of the nodes, by position
	unmatched map[format.Hash]int32 // the database's relationships that no archived one has matched yet
}

func (p *relationshipPass) learnIDs(_ context.Context, page []rangeread.Node) error {
	l := p.loader
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, node := range page {
		p.ids = growTo(p.ids, node.ID)
		if !l.hasAllNodes() {
			continue // This only checks, and the database has no relationship to compare with.
		}
		i, known := slices.BinarySearchFunc(l.rangeNodes, node.Entity, func(n rangeNode, e format.Entity) int {
			return n.entity.Compare(e)
		})
		if !known {
			return errRangeGrew
		}
		selected := l.rangeNodes[i]
		p.ids[node.ID] = selected.id
		l.checksum.AddNode(selected.id, selected.digest)
	}
	return nil
}

func (p *relationshipPass) add(ctx context.Context, page []rangeread.Relationship) error {
	l := p.loader
	relationships := relationshipItems(page)
	l.mutex.Lock()
	for _, it := range relationships {
		it.relationship.Start = p.ids[it.endPositions[0]]
		it.relationship.End = p.ids[it.endPositions[1]]
		if len(p.unmatched) > 0 {
			it.found = takeOne(p.unmatched, it.relationshipHash())
		}
		l.checksum.AddRelationship(it.relationship.Start, it.relationship.End, it.Content)
	}
	l.mutex.Unlock()
	return l.addMissing(ctx, relationships, p.mode)
}

// addMissing counts the items, and creates those that the database lacks if the mode says so.
func (l *loader) addMissing(ctx context.Context, items []*item, mode loadMode) error {
	var missing []*item
	for _, it := range items {
		if it.found {
			l.counter.live(it)
			continue
		}
		l.counter.restored(it)
		if mode == checkOnly {
			continue
		}
		if err := it.decode(); err != nil {
			return err
		}
		missing = append(missing, it)
	}
	if err := l.writer.write(ctx, missing); err != nil {
		return err
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, it := range missing {
		if !hasNoConflict(it) {
			return fmt.Errorf("create %s: %s", it.describe(nil), it.conflict.cause)
		}
		if !it.isRelationship() {
			l.liveNodes = append(l.liveNodes, liveNode{digest: it.Digest, id: it.id})
		}
	}
	return nil
}

// assignIDs gives each selected node the id of a live one with its content, and leaves them in the order of their
// entities.
func (l *loader) assignIDs() {
	slices.SortFunc(l.liveNodes, func(a, b liveNode) int {
		return cmp.Or(bytes.Compare(a.digest[:], b.digest[:]), cmp.Compare(a.id, b.id))
	})
	slices.SortFunc(l.rangeNodes, func(a, b rangeNode) int {
		return cmp.Or(bytes.Compare(a.digest[:], b.digest[:]), a.entity.Compare(b.entity))
	})
	for i := range l.rangeNodes {
		l.rangeNodes[i].id = l.liveNodes[i].id
	}
	slices.SortFunc(l.rangeNodes, func(a, b rangeNode) int { return a.entity.Compare(b.entity) })
}

// takeOne removes one from a multiset, and reports whether there was any.
func takeOne[K comparable](multiset map[K]int32, key K) bool {
	count := multiset[key]
	if count > 1 {
		multiset[key]--
	} else {
		delete(multiset, key)
	}
	return count > 0
}
