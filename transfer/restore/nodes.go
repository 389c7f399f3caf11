package restore

import (
	"context"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/rangeread"
)

// A slot says where a node is, for the relationships that need it.
type slot struct {
	id          int64
	fingerprint uint32 // of a live node; see restorer.fingerprint
	state       nodeState
}

// liveID returns the id under which the source had the node before the run, or one that no node has.
func (s slot) liveID() int64 {
	if s.state == nodeLive || s.state == nodeEdited {
		return s.id
	}
	return -1
}

type nodeState uint8

const (
	nodeAbsent     nodeState = iota // the application deleted it
	nodeEdited                      // it has no key, and its id has the same time and other content
	nodeAmbiguous                   // several live nodes have its key
	nodeInConflict                  // it could not be created
	nodeArchived                    // it is a neighbour that is only in the archive, until a relationship needs it
	nodeLive
	nodeCreated
)

// canBeEnd reports whether the node is in the source, or can be put there.
func (s nodeState) canBeEnd() bool { return s == nodeArchived || s == nodeLive || s == nodeCreated }

// whyNoEnd says why a relationship cannot be attached to a node in each state.
var whyNoEnd = map[nodeState]conflict{
	nodeAbsent: {
		cause: "is no longer in the source, or cannot be told from another node",
		hint: "If the application deleted it, pass --include-deleted, or create a node with its key. " +
			"If it was edited, name its key under archive.keys.",
	},
	nodeEdited: {
		cause: "has no key, and was edited since it was copied",
		hint:  "Name the key of its label under archive.keys.",
	},
	nodeAmbiguous: {
		cause: "has a key that several live nodes share",
		hint:  "Merge those nodes, or name a key that is unique under archive.keys.",
	},
	nodeInConflict: {cause: "is in conflict", hint: "Mend the conflict of that node."},
	nodeArchived:   {cause: "is only in the archive"},
}

// restoreNodes gives each node of a page its slot, and creates those that are selected and wanted. Neighbours are not
// counted, unless they are created later.
func (r *restorer) restoreNodes(ctx context.Context, page []rangeread.Node) error {
	items := nodeItems(page)
	if err := r.history.bringUpToDate(ctx, items); err != nil {
		return err
	}
	slots, err := r.findNodes(ctx, items)
	if err != nil {
		return err
	}
	var missing []*item
	for i, it := range items {
		selected := page[i].Role == rangeread.Selected
		switch {
		case it.found:
			r.setSlot(it, slots[it])
			if selected {
				r.counter.live(it)
			}
		case !r.isWanted(it):
			r.setSlot(it, slot{state: nodeAbsent})
			if selected {
				r.counter.deletedByApplication(it, r.keys)
			}
		case selected:
			missing = append(missing, it)
		default:
			r.setSlot(it, slot{state: nodeArchived})
		}
	}
	return r.createNodes(ctx, missing, r.counter.restored)
}

func (r *restorer) setSlot(node *item, s slot) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.slots = growTo(r.slots, node.position)
	r.slots[node.position] = s
	switch {
	case s.state == nodeArchived:
		r.neighboursToCreate[node.position] = node.Ref()
	case !s.state.canBeEnd():
		r.counter.rememberName(node.position, node.describe(r.keys))
	}
}

// createNodes passes count each node that it has created, and counts the others as conflicts.
func (r *restorer) createNodes(ctx context.Context, nodes []*item, count func(*item)) error {
	if err := r.markConstraintConflicts(ctx, nodes); err != nil {
		return err
	}
	if err := r.writer.write(ctx, filterItems(nodes, hasNoConflict)); err != nil {
		return err
	}
	for _, node := range nodes {
		if hasNoConflict(node) {
			r.setSlot(node, slot{id: node.id, state: nodeCreated})
			count(node)
		} else {
			r.setSlot(node, slot{state: nodeInConflict})
			r.counter.conflict(node, r.keys)
		}
	}
	return nil
}

func hasNoConflict(it *item) bool { return it.conflict == conflict{} }

// createNeighbours creates the ends of these relationships that are still only in the archive.
func (r *restorer) createNeighbours(ctx context.Context, relationships []*item) error {
	r.creatingNeighbours.Lock()
	defer r.creatingNeighbours.Unlock()
	positions := r.takeNeededNeighbours(relationships)
	refs := slices.Collect(maps.Keys(positions))
	return r.Archive.ReadVersions(ctx, format.KindNode, refs, func(page []archival.Version) error {
		nodes := make([]*item, len(page))
		for i, version := range page {
			nodes[i] = &item{Version: version, position: positions[version.Ref()]}
			if err := nodes[i].decode(); err != nil {
				return err
			}
		}
		return r.createNodes(ctx, nodes, r.counter.broughtAlong)
	})
}

// takeNeededNeighbours returns the positions of the neighbours to create, by version. A neighbour is not needed for a
// relationship whose other end is lost.
func (r *restorer) takeNeededNeighbours(relationships []*item) map[format.Ref]int64 {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	positions := map[format.Ref]int64{}
	for _, relationship := range relationships {
		for side, position := range relationship.endPositions {
			otherEnd := r.slots[relationship.endPositions[1-side]]
			if ref, waits := r.neighboursToCreate[position]; waits && otherEnd.state.canBeEnd() {
				positions[ref] = position
				delete(r.neighboursToCreate, position)
			}
		}
	}
	return positions
}
