package neo4jdb

import (
	"context"
	"maps"

	"github.com/coldgraph/coldgraph/archival/format"
)

// RelationshipsIn visits the relationships of a window that are due or unreadable, and may visit others. Their ends
// have clocks.
func (s *Selection) RelationshipsIn(ctx context.Context, window Window, detail Detail, visit func(*Relationship) error) error {
	match := linksInPack + " WITH a, r, b WHERE " + s.linkFilter
	if detail&WithNotDue != 0 {
		match += " OR (" + timeOf(s.links, "r") + ") IS NOT NULL"
	}
	return s.readRelationships(ctx, s.db.read, window.packs, match, detail|WithEndTimes, visit)
}

// Relationships visits those of the relationships that exist.
func (s *Selection) Relationships(ctx context.Context, ids []int64, detail Detail, visit func(*Relationship) error) error {
	return s.relationshipsByID(ctx, s.db.read, ids, detail, visit)
}

func (s *Selection) relationshipsByID(ctx context.Context, run runner, ids []int64, detail Detail, visit func(*Relationship) error) error {
	if len(ids) == 0 {
		return nil
	}
	return s.readRelationships(ctx, run, listed(ids), linksInPack, detail, visit)
}

// RelationshipsOf visits up to limit relationships of these nodes.
func (s *Selection) RelationshipsOf(ctx context.Context, nodes []int64, limit int, visit func(*Relationship) error) error {
	if len(nodes) == 0 {
		return nil
	}
	return s.readAttached(ctx, " WITH DISTINCT r LIMIT $limit", parameters{"ids": nodes, "limit": limit}, 0, !s.db.unpacked.Load(), visit)
}

// AllRelationshipsOf visits every relationship of a node, however many there are. It may visit a loop twice.
func (s *Selection) AllRelationshipsOf(ctx context.Context, node int64, detail Detail, visit func(*Relationship) error) error {
	return s.readAttached(ctx, "", parameters{"ids": []int64{node}}, detail, false, visit)
}

// readAttached visits those relationships r of the nodes in $ids that pass narrowing. If packed, all travel as one record.
func (s *Selection) readAttached(ctx context.Context, narrowing string, values parameters, detail Detail, packed bool, visit func(*Relationship) error) error {
	rows := "[[" + s.linkRow(detail) + "]]"
	if packed {
		rows = "collect([" + s.linkRow(detail) + "])"
	}
	cypher := "MATCH (n) WHERE id(n) IN $ids MATCH (n)-[r]-()" + narrowing + " WITH r, startNode(r) AS a, endNode(r) AS b RETURN " + rows
	maps.Copy(values, s.values)
	return s.db.readPacks(ctx, s.db.read, cypher, values, packed, func(row []any) error { return visit(s.linkFrom(row)) })
}

func (s *Selection) readRelationships(ctx context.Context, run runner, ids seek, match string, detail Detail, visit func(*Relationship) error) error {
	return s.db.seek(ctx, run, ids, query{match, s.linkRow(detail), s.values, detail}, func(row []any) error { return visit(s.linkFrom(row)) })
}

// linkRow is the columns that linkFrom reads.
func (s *Selection) linkRow(detail Detail) string {
	row := "id(r), type(r), id(a), id(b), " + s.linkColumns
	if detail&WithProperties != 0 {
		row += ", " + propertiesOf("r")
	} else {
		row += ", null"
	}
	if detail&WithEndTimes != 0 {
		row += ", " + s.endColumns
	}
	return row
}

func (s *Selection) linkFrom(row []any) *Relationship {
	r := &Relationship{
		ID: as[int64](row[0]), Start: End{ID: as[int64](row[2])}, End: End{ID: as[int64](row[3])},
		Time: s.clock(row[4], row[5], nil), Relationship: format.Relationship{Type: as[string](row[1]), Properties: propertiesFrom(row[6])},
	}
	if r.Properties != nil {
		r.Time = s.reread(r.Time, row[4], row[5], r.Properties)
	}
	if len(row) > 7 {
		r.Start.Time, r.End.Time = s.clock(row[7], row[8], row[9]), s.clock(row[10], row[11], row[12])
	}
	return r
}
