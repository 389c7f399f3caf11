package rangeread

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"sync"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/progress"
)

// A Role says why a node is in a range.
type Role uint8

// The roles.
const (
	Selected   Role = iota + 1 // archived in its own right, inside the range
	Neighbour                  // an end of a relationship, timeless or inside the range
	OutOfRange                 // an end of a relationship, with a time outside the range
)

// A Node is the version of a node that a range shows.
type Node struct {
	ID   int64 // dense: the nodes of a range are numbered from 0, without gaps
	Role Role
	archival.Version
}

// A Relationship is the version of a relationship that a range shows.
type Relationship struct {
	StartID, EndID int64 // the dense ids of its ends
	archival.Version
}

// A Sink takes the entities of a range, each once and each proven against its digest. Calls come from several
// goroutines at once. All Selected nodes come first, and a call for any node has returned before a relationship names
// it. A document's content shares memory with a whole page, so clone what outlives the call.
type Sink interface {
	Nodes(context.Context, []Node) error
	Relationships(context.Context, []Relationship) error
}

// Options tune Read.
type Options struct {
	Workers int // scrolls at once; the number of CPUs if zero
	Meter   *progress.Meter
	Verb    string // begins the names of the meter's phases; "reading" if empty
}

// A reader holds a few words for each entity, and no content but for the pages in hand.
type reader struct {
	scope
	sink    Sink
	workers int
	meter   *progress.Meter
	verb    string

	mutex  sync.Mutex
	counts Counts
	seats  map[format.Entity]seat
	nextID int64
	moved  []int64 // the origins of selected nodes whose time moved
	passed entitySet
	held   heldLinks

	resolving sync.Mutex // one batch of far ends at a time
}

// Read passes a whole range to sink, or fails. It never gives less in silence.
func Read(ctx context.Context, archive *elastic.Archive, query Query, sink Sink, options Options) (Counts, error) {
	r, err := newReader(ctx, archive, query, sink, options)
	if err != nil {
		return Counts{}, err
	}
	if err := r.readNodes(ctx); err != nil {
		return Counts{}, err
	}
	if err := r.readLinks(ctx); err != nil {
		return Counts{}, err
	}
	// An index that was deleted meanwhile has simply dropped out of its alias.
	return r.counts, checkNoneLost(ctx, archive)
}

func newReader(ctx context.Context, archive *elastic.Archive, query Query, sink Sink, options Options) (*reader, error) {
	s, err := openScope(ctx, archive, query)
	if err != nil {
		return nil, err
	}
	r := &reader{scope: s, sink: sink, workers: options.Workers, meter: options.Meter, verb: cmp.Or(options.Verb, "reading")}
	r.seats, r.passed = map[format.Entity]seat{}, newEntitySet()
	if r.workers <= 0 {
		r.workers = runtime.GOMAXPROCS(0)
	}
	return r, nil
}

// A seat is a node's dense id and its role, in one word. The zero seat is that of a node not met yet.
type seat uint64

const (
	roleBits      = 3
	numbered seat = 1 << 2 // it has an id
	sunk     seat = 1 << 3 // the sink has it
	idShift       = 4
)

func (s seat) role() Role { return Role(s & roleBits) }
func (s seat) id() int64  { return int64(s >> idShift) }

// passNodes numbers the nodes that have no id yet, and gives those to the sink.
func (r *reader) passNodes(ctx context.Context, nodes []Node) error {
	fresh := nodes[:0]
	r.mutex.Lock()
	for _, node := range nodes {
		if r.seats[node.Entity]&numbered != 0 {
			continue
		}
		node.ID = r.nextID
		r.nextID++
		place := seat(node.ID)<<idShift | numbered | seat(node.Role)
		if node.Role == Selected {
			place |= sunk // nobody asks before all of them are
			r.counts.Nodes++
			if node.TimeChanged {
				r.moved = append(r.moved, node.Entity.ID)
			}
		} else {
			r.counts.ContextNodes++
		}
		r.seats[node.Entity] = place
		fresh = append(fresh, node)
	}
	r.mutex.Unlock()
	if len(fresh) == 0 {
		return nil
	}
	r.meter.Advance(0, int64(len(fresh)))
	return r.sink.Nodes(ctx, fresh)
}

func damaged(err error) error {
	return fmt.Errorf("the range cannot be read whole: %w; `coldgraph verify` lists all damage, and a backup of the index mends it", err)
}
