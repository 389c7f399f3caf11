package neo4jdb

import (
	"context"
	"fmt"
	"math"
	"slices"
)

// maxListed is about how many relationship ids are in memory at once, here and on the server, where they take about
// 15 MB. Only tests change it.
var maxListed int64 = 500_000

// samplesPerList makes a list's length differ from maxListed by about a tenth.
const samplesPerList = 100

// The patterns for the relationships r of a node n.
const (
	outgoing = "(n)-[r]->()"
	attached = "(n)-[r]-()"
)

// RelationshipPages gives the ids of one node's relationships in ascending order. Unlike the order in which the server
// finds them, that one stays while they are added and deleted, so a later run can go on from a Cursor.
//
// The server cannot sort millions of ids within a transaction's memory, so they are listed and sorted here. For a node
// that has too many for that, a sample first cuts the ids into ranges. Listing a range takes one pass over all of the
// node's relationships.
type RelationshipPages struct {
	db      *Database
	pattern string
	degree  int64
	next    Cursor

	begun  bool
	listed []int64 // what is left of the range at hand
	ranges []int64 // the lowest id of each later range
}

// RelationshipsAround pages through the relationships that start or end at the node of a cursor, from that cursor on.
// The degree need not be exact.
func (db *Database) RelationshipsAround(from Cursor, degree int64) *RelationshipPages {
	return db.relationshipPages(attached, from, degree)
}

func (db *Database) relationshipPages(pattern string, from Cursor, degree int64) *RelationshipPages {
	return &RelationshipPages{db: db, pattern: pattern, degree: degree, next: from}
}

// Done reports whether Next has given the last page.
func (p *RelationshipPages) Done() bool { return p.begun && len(p.listed) == 0 && len(p.ranges) == 0 }

// Cursor is where the next page begins. After the last, that is the beginning of the next node.
func (p *RelationshipPages) Cursor() Cursor { return p.next }

// Next returns up to size ids, which the node had when they were listed. It may return none. It must not be called once
// Done reports true.
func (p *RelationshipPages) Next(ctx context.Context, size int) ([]int64, error) {
	if len(p.listed) == 0 {
		if err := p.listNextRange(ctx); err != nil {
			return nil, fmt.Errorf("list the relationships of node %d: %w", p.next.Node, err)
		}
	}
	page := p.listed[:min(size, len(p.listed))]
	p.listed = p.listed[len(page):]
	switch {
	case len(p.listed) > 0:
		p.next.Relationship = p.listed[0]
	case len(p.ranges) > 0:
		p.next.Relationship = p.ranges[0]
	default:
		p.next = Cursor{Node: p.next.Node + 1}
	}
	return page, nil
}

func (p *RelationshipPages) listNextRange(ctx context.Context) (err error) {
	if !p.begun {
		if err := p.cutRanges(ctx); err != nil {
			return err
		}
		p.begun = true
	}
	first := p.ranges[0]
	last := int64(math.MaxInt64)
	if len(p.ranges) > 1 {
		last = p.ranges[1] - 1
	}
	p.listed, err = p.readIDs(ctx, "id(r) >= $first AND id(r) <= $last", parameters{"first": first, "last": last})
	if err != nil {
		return err
	}
	p.ranges = p.ranges[1:]
	return nil
}

func (p *RelationshipPages) cutRanges(ctx context.Context) error {
	p.ranges = []int64{p.next.Relationship}
	if p.degree <= maxListed {
		return nil
	}
	values := parameters{"first": p.next.Relationship, "share": samplesPerList / float64(maxListed)}
	sample, err := p.readIDs(ctx, "id(r) >= $first AND "+isInShare("r"), values)
	for i := samplesPerList; i < len(sample); i += samplesPerList {
		p.ranges = append(p.ranges, sample[i])
	}
	return err
}

// readIDs returns the ids of the node's relationships that meet a condition, sorted, each once.
func (p *RelationshipPages) readIDs(ctx context.Context, condition string, values parameters) ([]int64, error) {
	values["node"] = p.next.Node
	match := "MATCH (n) WHERE id(n) = $node MATCH " + p.pattern + " WHERE " + condition
	var ids []int64
	err := Retry(ctx, func() error {
		ids = ids[:0]
		pack := "[[id(r)]]"
		packed := !p.db.packingOff.Load()
		if packed {
			pack = "[collect(id(r))]" // All ids travel as one row.
		}
		return p.db.readPacks(ctx, p.db.stream, match+" RETURN "+pack, values, packed, func(row []any) error {
			for _, id := range row {
				ids = append(ids, as[int64](id))
			}
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}
