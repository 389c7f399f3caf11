package neo4jdb

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

const (
	// degreesPerRead is how many node ids one statement looks at, and degreesPerPack how many one of its records has.
	degreesPerRead = 64 << 10
	degreesPerPack = 1 << 10
	// maxWindowRelationships bounds the ids that the server holds while it reads a window.
	maxWindowRelationships = 200_000
)

// A relationshipCutter goes by the degrees of the start nodes, which it reads ahead. A node that has more
// relationships than fit in one window gets several of its own.
type relationshipCutter struct {
	db    *Database
	next  Cursor
	limit int64

	// ahead has the nodes from next up to readTo at which any relationship starts, by ascending id.
	ahead  []startNode
	readTo int64
	// pages is set while next is within the first of those.
	pages *RelationshipPages
}

type startNode struct{ id, degree int64 }

// RelationshipWindows covers the relationships from a cursor on, whose start nodes have ids below limit.
func (db *Database) RelationshipWindows(from Cursor, limit int64) Cutter {
	return &relationshipCutter{db: db, next: from, limit: limit, readTo: from.Node}
}

func (c *relationshipCutter) Done() bool { return c.next.Node >= c.limit }

func (c *relationshipCutter) Next(ctx context.Context, size int64) (window Window, err error) {
	size = min(size, maxWindowRelationships)
	if c.next.Node == c.readTo {
		if err := c.readAhead(ctx); err != nil {
			return Window{}, fmt.Errorf("count the relationships of nodes: %w", err)
		}
	}
	if c.needsPages(size) {
		window, err = c.nextPartOfNode(ctx, size)
	} else {
		window = c.nextWholeNodes(size)
	}
	if err != nil {
		return Window{}, err
	}
	c.next = window.To
	return window, nil
}

func (c *relationshipCutter) needsPages(size int64) bool {
	if len(c.ahead) == 0 || c.ahead[0].id != c.next.Node {
		return false
	}
	return c.next.Relationship != 0 || c.ahead[0].degree > size
}

func (c *relationshipCutter) nextWholeNodes(size int64) Window {
	// If the cursor is within a node, that node has lost all of its relationships.
	window := Window{From: Cursor{Node: c.next.Node}, To: Cursor{Node: c.readTo}}
	for len(c.ahead) > 0 {
		node := c.ahead[0]
		if window.Size+node.degree > size {
			window.To.Node = node.id
			break
		}
		window.Size += node.degree
		c.ahead = c.ahead[1:]
	}
	return window
}

func (c *relationshipCutter) nextPartOfNode(ctx context.Context, size int64) (Window, error) {
	if c.pages == nil {
		c.pages = c.db.relationshipPages(outgoing, c.next, c.ahead[0].degree)
	}
	ids, err := c.pages.Next(ctx, int(size))
	if err != nil {
		return Window{}, err
	}
	window := Window{From: c.next, To: c.pages.Cursor(), Size: int64(len(ids)), relationships: ids}
	if c.pages.Done() {
		c.pages = nil
		c.ahead = c.ahead[1:]
	}
	return window, nil
}

// readAhead reads the degrees of the next nodes. The server keeps that of a node with many relationships, so the time
// for this does not depend on them.
func (c *relationshipCutter) readAhead(ctx context.Context) error {
	ids := idRange{from: c.readTo, to: min(c.readTo+degreesPerRead, c.limit)}
	unwind, values := ids.unwindPacks(degreesPerPack)
	cypher := unwind + " CALL { WITH pack " + matchNodesInPack +
		" WITH n, " + c.db.Server.countCypher("(n)-->()") + " AS degree WHERE degree > 0" +
		" RETURN collect(id(n)) AS ids, collect(degree) AS degrees } RETURN ids, degrees"
	err := Retry(ctx, func() error {
		c.ahead = nil
		return c.db.read(ctx, cypher, values, func(row []any) error {
			degrees := as[[]any](row[1])
			for i, id := range as[[]any](row[0]) {
				c.ahead = append(c.ahead, startNode{id: as[int64](id), degree: as[int64](degrees[i])})
			}
			return nil
		})
	})
	if err != nil {
		return err
	}
	slices.SortFunc(c.ahead, func(a, b startNode) int { return cmp.Compare(a.id, b.id) })
	c.readTo = ids.to
	return nil
}
