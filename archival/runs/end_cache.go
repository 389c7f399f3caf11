package runs

import (
	"sync"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
)

const (
	chunkIDs  = 1 << 14
	maxChunks = 512 // 8 million ids in 32 MB
	maxOthers = 50_000
)

// endCache remembers which entity a node of the source is, so that most relationships need no look-up for their ends.
// It is bounded, and forgets freely. It is safe for concurrent use.
type endCache struct {
	store format.Store
	mutex sync.RWMutex
	// An entity that began under its present id is just a tag. A slot holds that, and a mark of the node's time.
	chunks map[int64]*[chunkIDs]uint32
	others map[int64]knownEnd
}

type knownEnd struct {
	entity format.Entity
	mark   uint32
}

func newEndCache(store format.Store) *endCache {
	return &endCache{store: store, chunks: map[int64]*[chunkIDs]uint32{}, others: map[int64]knownEnd{}}
}

// timeMark is 16 bits that are never zero. A node whose mark differs was edited or replaced since it was cached.
func timeMark(at time.Time) uint32 {
	return uint32((uint64(at.Unix())+uint64(at.Nanosecond()))%0xffff) + 1
}

func (c *endCache) remember(entries []*Item) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, entry := range entries {
		if entry.Rejected != nil {
			continue
		}
		id, mark := entry.Source.ID, timeMark(entry.Time)
		chunk := c.chunks[id/chunkIDs]
		if chunk == nil && len(c.chunks) < maxChunks {
			chunk = new([chunkIDs]uint32)
			c.chunks[id/chunkIDs] = chunk
		}
		if chunk != nil && entry.Entity.Origin() == entry.Source && entry.Entity.Tag <= 0xffff {
			chunk[id%chunkIDs] = entry.Entity.Tag<<16 | mark
			continue
		}
		if len(c.others) >= maxOthers {
			clear(c.others)
		}
		c.others[id] = knownEnd{entry.Entity, mark}
	}
}

func (c *endCache) recall(id int64, at time.Time) (format.Entity, bool) {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	mark := timeMark(at)
	if chunk := c.chunks[id/chunkIDs]; chunk != nil && chunk[id%chunkIDs]&0xffff == mark {
		return format.Entity{ID: id, Store: c.store, Tag: chunk[id%chunkIDs] >> 16}, true
	}
	known := c.others[id]
	return known.entity, known.mark == mark
}
