package copier

import (
	"sync"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

const (
	idsPerBlock = 1 << 14
	maxBlocks   = 512 // 8 million ids in 32 MB
	maxOthers   = 50_000

	// A slot has the position of an entity's tag in its upper 16 bits, and the hash of the node's time in the lower 16.
	tagShift = 16
	lowBits  = 1<<tagShift - 1
)

// An endCache remembers which entity a node of the source is, so that most relationships need no look-up for their
// ends. It is bounded, and forgets freely. It is safe for concurrent use.
type endCache struct {
	store format.Store
	mutex sync.RWMutex
	// Nearly every entity began under its present id, so that only its tag must be kept. Those take one slot in a
	// block.
	blocks map[int64]*[idsPerBlock]uint32
	others map[int64]cachedEnd
	// Tags are few, since all entities that one run began have the same.
	tags         []uint32
	tagPositions map[uint32]uint32
}

type cachedEnd struct {
	entity   format.Entity
	timeHash uint32
}

func newEndCache(store format.Store) *endCache {
	return &endCache{
		store:        store,
		blocks:       map[int64]*[idsPerBlock]uint32{},
		others:       map[int64]cachedEnd{},
		tagPositions: map[uint32]uint32{},
	}
}

// hashTime gives 16 bits that are never zero. A node whose hash differs was edited or replaced since it was cached.
func hashTime(at time.Time) uint32 {
	return uint32((uint64(at.Unix())+uint64(at.Nanosecond()))%lowBits) + 1
}

func (c *endCache) remember(nodes []*Item) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, node := range nodes {
		if !node.IsKnown() {
			continue
		}
		id := node.Source.ID
		timeHash := hashTime(node.Time)
		block := c.blocks[id/idsPerBlock]
		if block == nil && len(c.blocks) < maxBlocks {
			block = new([idsPerBlock]uint32)
			c.blocks[id/idsPerBlock] = block
		}
		position, hasPosition := c.positionOf(node.Entity.Tag)
		if block != nil && hasPosition && node.Entity.Origin() == node.Source {
			block[id%idsPerBlock] = position<<tagShift | timeHash
			continue
		}
		if block != nil {
			block[id%idsPerBlock] = 0
		}
		if len(c.others) >= maxOthers {
			clear(c.others)
		}
		c.others[id] = cachedEnd{entity: node.Entity, timeHash: timeHash}
	}
}

// positionOf adds a tag to the list, unless it is there or the list is full.
func (c *endCache) positionOf(tag uint32) (position uint32, found bool) {
	position, found = c.tagPositions[tag]
	if found || len(c.tags) > lowBits {
		return position, found
	}
	position = uint32(len(c.tags))
	c.tagPositions[tag] = position
	c.tags = append(c.tags, tag)
	return position, true
}

func (c *endCache) recall(node *neo4jdb.End) (end format.End, known bool) {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	timeHash := hashTime(node.Time.At)
	if block := c.blocks[node.ID/idsPerBlock]; block != nil {
		if slot := block[node.ID%idsPerBlock]; slot&lowBits == timeHash {
			entity := format.Entity{ID: node.ID, Store: c.store, Tag: c.tags[slot>>tagShift]}
			return format.End{Entity: entity, Time: node.Time.At}, true
		}
	}
	other := c.others[node.ID]
	return format.End{Entity: other.entity, Time: node.Time.At}, other.timeHash == timeHash
}
