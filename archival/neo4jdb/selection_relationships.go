package neo4jdb

import (
	"context"
	"maps"
	"slices"
)

// RelationshipsIn visits the relationships of a window that are due or unreadable, and may visit others. It always
// reads WithEndTimes.
func (s *Selection) RelationshipsIn(
	ctx context.Context, window Window, detail Detail, visit func(*Relationship) error,
) error {
	filter := " WITH a, r, b WHERE " + s.relationshipFilter
	if detail.has(WithNotDue) {
		filter += " OR " + s.relationshipClauses.hasTime("r")
	}
	query := s.relationshipQuery(filter, detail|WithEndTimes)
	return s.db.readRelationshipsIn(ctx, s.db.read, window, query, s.relationshipRows(visit))
}

// AllRelationshipsIn visits every relationship of a window.
func (s *Selection) AllRelationshipsIn(
	ctx context.Context, window Window, detail Detail, visit func(*Relationship) error,
) error {
	return s.db.readRelationshipsIn(ctx, s.db.read, window, s.relationshipQuery("", detail), s.relationshipRows(visit))
}

// Relationships visits those of the relationships that exist.
func (s *Selection) Relationships(
	ctx context.Context, ids []int64, detail Detail, visit func(*Relationship) error,
) error {
	return s.readListedRelationships(ctx, s.db.read, ids, detail, visit)
}

func (s *Selection) readListedRelationships(
	ctx context.Context, run runner, ids []int64, detail Detail, visit func(*Relationship) error,
) error {
	if len(ids) == 0 {
		return nil
	}
	return s.db.readByID(ctx, run, s.relationshipQuery("", detail).of(idList(ids)), s.relationshipRows(visit))
}

func (s *Selection) relationshipQuery(filter string, detail Detail) relationshipQuery {
	return relationshipQuery{
		filter:         filter,
		columns:        s.relationshipColumns(detail),
		values:         s.values,
		withProperties: detail.has(WithProperties),
	}
}

// The statements for the relationships of given nodes begin with these.
const (
	matchAttached = "MATCH (n) WHERE id(n) IN $ids MATCH (n)-[r]-()"
	withEnds      = " WITH r, startNode(r) AS a, endNode(r) AS b"
)

// RelationshipsOf visits up to limit relationships of these nodes, without any Detail.
func (s *Selection) RelationshipsOf(
	ctx context.Context, nodes []int64, limit int, visit func(*Relationship) error,
) error {
	if len(nodes) == 0 {
		return nil
	}
	row := "[" + s.relationshipColumns(0) + "]"
	pack := "[" + row + "]"
	packed := !s.db.packingOff.Load()
	if packed {
		pack = "collect(" + row + ")" // All rows travel as one record.
	}
	cypher := matchAttached + " WITH DISTINCT r LIMIT $limit" + withEnds + " RETURN " + pack
	values := parameters{"ids": nodes, "limit": limit}
	maps.Copy(values, s.values)
	return s.db.readPacks(ctx, s.db.read, cypher, values, packed, s.relationshipRows(visit))
}

// AllRelationshipsOf visits every relationship of a node, however many there are. It may visit a loop twice.
func (s *Selection) AllRelationshipsOf(
	ctx context.Context, node int64, detail Detail, visit func(*Relationship) error,
) error {
	return s.streamRelationships(ctx, matchAttached+withEnds, parameters{"ids": []int64{node}}, detail, visit)
}

// RelationshipsBetween visits the relationships that lead from the first node of a pair to the second.
func (s *Selection) RelationshipsBetween(
	ctx context.Context, pairs [][2]int64, detail Detail, visit func(*Relationship) error,
) error {
	if len(pairs) == 0 {
		return nil
	}
	lists := make([][]int64, len(pairs))
	for i := range pairs {
		lists[i] = pairs[i][:]
	}
	// With both nodes at hand, the server expands the one with fewer relationships, and so never a hub for its leaf.
	const match = "UNWIND $pairs AS pair MATCH (a) WHERE id(a) = pair[0] MATCH (b) WHERE id(b) = pair[1] " +
		"WITH DISTINCT a, b MATCH (a)-[r]->(b)"
	return s.streamRelationships(ctx, match, parameters{"pairs": lists}, detail, visit)
}

// streamRelationships visits each r that leads from a to b after a clause.
func (s *Selection) streamRelationships(
	ctx context.Context, match string, values parameters, detail Detail, visit func(*Relationship) error,
) error {
	const packed = false // Each row is a record of its own, since a dense node's would not fit in the server's memory.
	cypher := match + " RETURN [[" + s.relationshipColumns(detail) + "]]"
	maps.Copy(values, s.values)
	return s.db.readPacks(ctx, s.db.stream, cypher, values, packed, s.relationshipRows(visit))
}

// The columns of a relationship's row. Those from startCodeColumn on are there only WithEndTimes, and the last
// two only WithEndLabels.
const (
	relationshipIDColumn = iota
	relationshipTypeColumn
	startIDColumn
	endIDColumn
	relationshipCodeColumn
	relationshipTimeColumn
	relationshipPropertiesColumn
	startCodeColumn
	startTimeColumn
	startOwnersColumn
	endCodeColumn
	endTimeColumn
	endOwnersColumn
	startLabelsColumn
	endLabelsColumn
)

// relationshipColumns returns the columns that relationshipFromRow reads.
func (s *Selection) relationshipColumns(detail Detail) string {
	properties := "null"
	if detail.has(WithProperties) {
		properties = propertiesOf("r")
		if detail.has(WithNotDue) && s.HasTypeRules() { // Only those that may be due need them.
			properties = "CASE WHEN " + s.relationshipFilter + " THEN " + properties + " END"
		}
	}
	columns := "id(r), type(r), id(a), id(b), " + s.relationshipTimeColumns + ", " + properties
	if detail.has(WithEndTimes) {
		columns += ", " + s.endTimeColumns
	}
	if detail.has(WithEndLabels) {
		for _, end := range []string{"a", "b"} {
			columns += ", CASE WHEN NOT " + s.nodeClauses.hasTime(end) + " THEN labels(" + end + ") END"
		}
	}
	return columns
}

// relationshipRows turns a visitor of relationships into one of rows.
func (s *Selection) relationshipRows(visit func(*Relationship) error) rowVisitor {
	return func(row []any) error { return visit(s.relationshipFromRow(row)) }
}

func (s *Selection) relationshipFromRow(row []any) *Relationship {
	code := row[relationshipCodeColumn]
	timeColumn := row[relationshipTimeColumn]
	relationship := &Relationship{
		ID:           as[int64](row[relationshipIDColumn]),
		Time:         s.entityTime(code, timeColumn, nil),
		Start:        End{ID: as[int64](row[startIDColumn])},
		End:          End{ID: as[int64](row[endIDColumn])},
		Relationship: relationshipFrom(row[relationshipTypeColumn], row[relationshipPropertiesColumn]),
	}
	if relationship.Properties != nil {
		relationship.Time = timeFromProperties(relationship.Time, code, timeColumn, relationship.Properties)
	}
	if len(row) > startCodeColumn {
		relationship.Start.Time = s.entityTime(row[startCodeColumn], row[startTimeColumn], row[startOwnersColumn])
		relationship.End.Time = s.entityTime(row[endCodeColumn], row[endTimeColumn], row[endOwnersColumn])
	}
	if len(row) > startLabelsColumn {
		relationship.Start.Labels = slices.Sorted(slices.Values(asList[string](row[startLabelsColumn])))
		relationship.End.Labels = slices.Sorted(slices.Values(asList[string](row[endLabelsColumn])))
	}
	return relationship
}
