package restore

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/runs"
)

const (
	// batchBytes keeps a transaction well under a server limit of 64 MB.
	batchBytes = 2 << 20
	// maxRefusals is how many entities in a row Neo4j may refuse, other than for a constraint, before the fault is taken
	// to be the server's.
	maxRefusals = 50
)

// A parcel is an entity on its way into a database.
type parcel struct {
	archival.Version
	node   format.Node
	link   neo4jdb.Connection
	seats  [2]int64 // the dense id of a node, or those of a relationship's ends
	purged bool

	id       int64  // where it is, once it is found or created
	found    bool   // the database had it
	conflict string // why it cannot be created
}

func (p *parcel) decode() (err error) {
	if p.Kind == format.KindRelationship {
		p.link.Relationship, err = p.Content.Relationship()
	} else {
		p.node, err = p.Content.Node()
	}
	if err != nil {
		return fmt.Errorf("decode %s in %s: %w", p.Entity, p.Index, err)
	}
	return nil
}

// A courier takes parcels to a database in transactions of a safe size, at the permitted rate.
type courier struct {
	db     *neo4jdb.Database
	size   int
	pace   func(entities int)
	commit func(context.Context, []*parcel) error

	// One transaction at a time cannot deadlock with another, nor be given the ids of one whose outcome is in doubt.
	writing      sync.Mutex
	transactions int64
	refusals     atomic.Int64
}

func newCourier(ctx context.Context, job runs.Job, commit func(context.Context, []*parcel) error) *courier {
	size, pace := job.Throttle(ctx)
	return &courier{db: job.Source, size: size, pace: pace, commit: commit}
}

// deliver gives each parcel an id, or else a conflict.
func (c *courier) deliver(ctx context.Context, parcels []*parcel) error {
	for len(parcels) > 0 {
		count, bytes := 1, len(parcels[0].Content)
		for ; count < min(len(parcels), c.size) && bytes+len(parcels[count].Content) < batchBytes; count++ {
			bytes += len(parcels[count].Content)
		}
		c.pace(count)
		if err := c.send(ctx, parcels[:count]); err != nil {
			return err
		}
		parcels = parcels[count:]
	}
	return nil
}

// send halves a batch that Neo4j refuses, until the entity at fault is set aside.
func (c *courier) send(ctx context.Context, batch []*parcel) error {
	err := neo4jdb.Retry(ctx, func() error { return c.commit(ctx, batch) })
	if err == nil {
		c.refusals.Store(0)
	}
	if !neo4jdb.Failed(err, neo4jdb.Refused, neo4jdb.TooBig) {
		return err
	}
	if half := len(batch) / 2; half > 0 {
		if err := c.send(ctx, batch[:half]); err != nil {
			return err
		}
		return c.send(ctx, batch[half:])
	}
	if !neo4jdb.ViolatesConstraint(err) && c.refusals.Add(1) > maxRefusals {
		return err
	}
	batch[0].conflict = err.Error()
	return nil
}

// A protocol is how a caller knows what became of its transactions.
type protocol struct {
	// name names a transaction by its number.
	name func(number int64) string
	// beforeCommit hears of the new ids, within the transaction.
	beforeCommit func(w neo4jdb.Writer, ids []int64) error
	// conclude follows each call of beforeCommit. It says whether the transaction was committed, which the server may
	// not have confirmed.
	conclude func(confirmed bool) (committed bool, err error)
}

// transact creates a batch in one transaction.
func (c *courier) transact(ctx context.Context, batch []*parcel, p protocol) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	c.transactions++
	var ids []int64
	err := c.db.Insert(ctx, p.name(c.transactions), func(w neo4jdb.Writer) (err error) {
		if ids, err = create(ctx, w, batch); err != nil {
			return err
		}
		return p.beforeCommit(w, ids)
	})
	if ids != nil && (err == nil || ctx.Err() == nil) {
		committed, unknown := p.conclude(err == nil)
		if unknown != nil && !errors.As(err, new(*archival.Refusal)) {
			return fmt.Errorf("%w: %s", runs.ErrUnsettled, unknown.Error()) // not wrapped, or it would be tried again
		}
		if committed {
			err = nil
		}
	}
	for i := 0; err == nil && i < len(batch); i++ {
		batch[i].id = ids[i]
	}
	return err
}

func create(ctx context.Context, w neo4jdb.Writer, batch []*parcel) ([]int64, error) {
	if batch[0].Kind == format.KindRelationship {
		return w.CreateRelationships(ctx, each(batch, func(p *parcel) neo4jdb.Connection { return p.link }))
	}
	return w.CreateNodes(ctx, each(batch, func(p *parcel) format.Node { return p.node }))
}

func each[T any](parcels []*parcel, of func(*parcel) T) []T {
	values := make([]T, len(parcels))
	for i, p := range parcels {
		values[i] = of(p)
	}
	return values
}

func those(parcels []*parcel, keep func(*parcel) bool) (kept []*parcel) {
	for _, p := range parcels {
		if keep(p) {
			kept = append(kept, p)
		}
	}
	return kept
}
