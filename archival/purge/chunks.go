package purge

import (
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/scan"
	"github.com/coldgraph/coldgraph/internal/sets"
)

// A chunk is several batches, since most neighbours of one small batch are candidates of the next.
const (
	// MaxChunkCandidates is the most candidates that are proven together.
	MaxChunkCandidates = 5 * MaxBatchGroups
	// maxChunkRelationships bounds the memory. It is a little under two batches, so that no third one is nearly empty.
	maxChunkRelationships = 2*MaxBatchRelationships - 200
)

// A chunk is the candidates from the end of the chunk before up to a cursor. A dense node is a chunk of its own.
type chunk struct {
	end        neo4jdb.Cursor // the cursor, once the chunk is done with
	candidates []*candidate
	proof      *proof // nil for a dense node, and if there is no candidate
}

func (c *chunk) isDenseNode() bool { return len(c.candidates) > 0 && c.candidates[0].partial }

// A candidateReader returns the candidates in one window.
type candidateReader func(context.Context, neo4jdb.Window) ([]*candidate, error)

// A chunker cuts a scan into chunks, and proves each while the one before is being deleted.
type chunker struct {
	purger           *Purger
	read             candidateReader
	chunks           chan<- *chunk
	maxCandidates    int
	maxRelationships int64

	sentTo               neo4jdb.Cursor // the end of the last chunk
	pending              chunk
	pendingIDs           map[int64]bool
	pendingRelationships int64
}

func (p *Purger) newChunker(from neo4jdb.Cursor, read candidateReader, chunks chan<- *chunk) *chunker {
	c := &chunker{
		purger:           p,
		read:             read,
		chunks:           chunks,
		maxCandidates:    p.maxChunkCandidates(),
		maxRelationships: maxChunkRelationships,
		sentTo:           from,
		pendingIDs:       map[int64]bool{},
	}
	if p.Selection.TakesAlong() {
		c.maxRelationships = MaxBatchRelationships
	}
	return c
}

func (p *Purger) maxChunkCandidates() int {
	if p.Selection.TakesAlong() {
		// The scan does not count the relationships of dependents, so a chunk is only one batch.
		return p.fullBatchSize()
	}
	return min(MaxChunkCandidates, p.Throttle.BatchSize)
}

// scan sends the chunks of all windows.
func (c *chunker) scan(ctx context.Context, windows *scan.Windows) error {
	for !windows.Done() {
		window, err := windows.Next(ctx)
		if err != nil {
			return err
		}
		var candidates []*candidate
		err = neo4jdb.Retry(ctx, func() (err error) {
			candidates, err = c.read(ctx, window)
			return err
		})
		if err != nil {
			return err
		}
		windows.Adapt(window, int64(len(candidates)))
		if err := c.add(ctx, candidates); err != nil {
			return err
		}
		// An empty chunk is sent too, because it moves the cursor.
		size := len(c.pending.candidates)
		if size == 0 || size >= c.maxCandidates || windows.Done() || c.purger.stopped() != nil {
			if err := c.send(ctx, window.To); err != nil {
				return err
			}
		}
	}
	return nil
}

// add takes in the candidates of one window in the order of the scan, less those that the stage will revisit.
func (c *chunker) add(ctx context.Context, candidates []*candidate) error {
	toRevisit := sets.Of(c.purger.state().Revisit)
	slices.SortFunc(candidates, func(a, b *candidate) int { return a.cursor().Compare(b.cursor()) })
	for _, next := range candidates {
		// A relationship's id can come twice, if it was freed and then taken at a later start node.
		if toRevisit[next.id()] || c.pendingIDs[next.id()] {
			continue
		}
		if !c.hasRoomFor(next) {
			if err := c.send(ctx, next.cursor()); err != nil {
				return err
			}
		}
		c.pending.candidates = append(c.pending.candidates, next)
		c.pendingIDs[next.id()] = true
		c.pendingRelationships += next.degree()
	}
	return nil
}

func (c *chunker) hasRoomFor(next *candidate) bool {
	size := len(c.pending.candidates)
	if size == 0 {
		// Before a dense node even an empty chunk is sent, to move the cursor there. Otherwise a run that is resumed
		// within the node could begin with an empty chunk, whose end would clear what was saved about the node.
		return !next.partial || c.sentTo == next.cursor()
	}
	if c.pending.isDenseNode() || next.partial {
		return false
	}
	return size < c.maxCandidates && c.pendingRelationships+next.degree() <= c.maxRelationships
}

// send proves the pending chunk, and waits until the deleting goroutine takes it.
func (c *chunker) send(ctx context.Context, end neo4jdb.Cursor) (err error) {
	next := &chunk{end: end, candidates: c.pending.candidates}
	c.sentTo = end
	c.pending = chunk{}
	clear(c.pendingIDs)
	c.pendingRelationships = 0
	if len(next.candidates) > 0 && !next.isDenseNode() {
		next.proof, err = c.purger.prove(ctx, next.candidates)
		if err != nil {
			return err
		}
	}
	select {
	case c.chunks <- next:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// recentDeletions has the ids of the relationships that the last two chunks deleted. A chunk's evidence is read while
// the chunk before is being deleted, so it may still list those.
type recentDeletions struct{ previous, current map[int64]bool }

func (d *recentDeletions) add(id int64)      { d.current[id] = true }
func (d *recentDeletions) has(id int64) bool { return d.previous[id] || d.current[id] }

func (d *recentDeletions) beginChunk() {
	d.previous = d.current
	d.current = map[int64]bool{}
}

// reset is for evidence that is read after all deletions so far.
func (d *recentDeletions) reset() {
	d.previous = nil
	d.current = map[int64]bool{}
}
