package neo4jdb

import (
	"context"
	"fmt"
	"maps"

	"github.com/coldgraph/coldgraph/archival/format"
)

// A Node is a node of the source, with what the rules make of it.
type Node struct {
	ID    int64
	Clock Clock
	Label string // the one that it is filed under
	// Degree counts a loop twice. It and the properties are there only if they were asked for.
	Degree int64
	format.Node
}

// A Relationship is a relationship of the source. Its Clock is its own, and is set only by a type rule.
type Relationship struct {
	ID         int64
	Clock      Clock
	Start, End End
	format.Relationship
}

// An End is a node that a relationship touches. Its Clock is there only if it was asked for.
type End struct {
	ID    int64
	Clock Clock
}

// Due reports whether the relationship is to be archived. It needs the clocks of the ends.
func (r *Relationship) Due() bool {
	return r.Clock.Standing == Due || r.Start.Clock.Standing == Due || r.End.Clock.Standing == Due
}

// Anchors reports whether the relationship keeps a due end in the source. It needs the clocks of the ends.
func (r *Relationship) Anchors() bool {
	return r.Clock.Anchors() || r.Start.Clock.Anchors() || r.End.Clock.Anchors()
}

// A Detail is a set of what to read besides ids, names and clocks. Each costs the server something.
type Detail uint8

// The details.
const (
	WithProperties Detail = 1 << iota
	WithDegree            // of a node
	WithEndClocks         // of a relationship
	WithStaying           // in a window, all that has a time, and not only what may be due
)

const (
	nodesInPack = "MATCH (n) WHERE id(n) IN pack"
	linksInPack = "MATCH (a)-[r]->(b) WHERE id(r) IN pack"
)

// propertiesOf hides the variable from the planner. Where a statement also tests `n.key IS NOT NULL`, Neo4j 5.26 answers
// a plain properties(n) with true in place of that key's value.
func propertiesOf(variable string) string { return "properties([" + variable + "][0])" }

// NodesIn visits the nodes of a window that are due or unreadable, and may visit others.
func (s *Selection) NodesIn(ctx context.Context, window Window, detail Detail, visit func(*Node) error) error {
	filter, properties := s.nodeFilter, "CASE WHEN "+s.nodeUnlikely+" THEN null ELSE "+propertiesOf("n")+" END"
	if detail&WithStaying != 0 {
		filter = "(" + timeOf(s.nodes, "n") + ") IS NOT NULL" + s.orOwned("n")
	}
	var misjudged []int64
	err := s.readNodes(ctx, s.db.read, window.packs, " WITH n WHERE "+filter, properties, detail, func(node *Node) error {
		if detail&WithProperties != 0 && node.Properties == nil && node.Clock.Standing == Due {
			misjudged = append(misjudged, node.ID)
			return nil
		}
		return visit(node)
	})
	if err != nil {
		return err
	}
	return s.Nodes(ctx, misjudged, detail, visit)
}

// Nodes visits those of the nodes that exist.
func (s *Selection) Nodes(ctx context.Context, ids []int64, detail Detail, visit func(*Node) error) error {
	return s.nodesByID(ctx, s.db.read, ids, detail, visit)
}

func (s *Selection) nodesByID(ctx context.Context, run runner, ids []int64, detail Detail, visit func(*Node) error) error {
	if len(ids) == 0 {
		return nil
	}
	return s.readNodes(ctx, run, listed(ids), "", propertiesOf("n"), detail, visit)
}

func (s *Selection) readNodes(ctx context.Context, run runner, ids seek, filter, properties string, detail Detail, visit func(*Node) error) error {
	degree := "null"
	if detail&WithDegree != 0 {
		degree = s.db.Server.count("(n)-->()") + " + " + s.db.Server.count("(n)<--()")
	}
	if detail&WithProperties == 0 {
		properties = "n.toolName"
	}
	columns := fmt.Sprintf("id(n), %s, labels(n), %s, %s", s.nodeColumns, properties, degree)
	return s.db.seek(ctx, run, ids, query{nodesInPack + filter, columns, s.values, detail}, func(row []any) error {
		node := &Node{ID: as[int64](row[0]), Node: nodeFrom(row[4], row[5]), Degree: as[int64](row[6])}
		toolName := row[5]
		if node.Clock = s.clock(row[1], row[2], row[3]); node.Properties != nil {
			node.Clock, toolName = s.reread(node.Clock, row[1], row[2], node.Properties), node.Properties.Get("toolName")
		}
		node.Label = node.Clock.label(node.Labels, toolName)
		return visit(node)
	})
}

// reread takes the time from the properties, which the server read a moment later: a writer may have come between.
func (s *Selection) reread(clock Clock, verdict, value any, properties format.Properties) Clock {
	if clock.rule == nil || clock.Dependent {
		return clock
	}
	now := properties.Get(clock.rule.Time)
	if n, isInteger := now.(int64); isInteger && n == value {
		return clock
	}
	return s.ownClock(verdict, now)
}

// RelationshipsIn visits the relationships of a window that are due or unreadable, and may visit others. Their ends
// have clocks.
func (s *Selection) RelationshipsIn(ctx context.Context, window Window, detail Detail, visit func(*Relationship) error) error {
	match := linksInPack + " WITH a, r, b WHERE " + s.linkFilter
	if detail&WithStaying != 0 {
		match += " OR (" + timeOf(s.links, "r") + ") IS NOT NULL"
	}
	return s.readRelationships(ctx, s.db.read, window.packs, match, detail|WithEndClocks, visit)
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

// Attached visits up to limit relationships of these nodes. The server holds them all at once.
func (s *Selection) Attached(ctx context.Context, nodes []int64, limit int, visit func(*Relationship) error) error {
	if len(nodes) == 0 {
		return nil
	}
	cypher := attachedTo + " WITH DISTINCT r LIMIT $limit" + withEnds + " RETURN collect([" + s.linkRow(0) + "])"
	return s.db.read(ctx, cypher, s.with(parameters{"ids": nodes, "limit": limit}), func(record []any) error {
		return eachRow(record, func(row []any) error { return visit(s.linkFrom(row)) })
	})
}

// HubLinks visits every relationship of a node, however many there are. It may visit a loop twice.
func (s *Selection) HubLinks(ctx context.Context, node int64, detail Detail, visit func(*Relationship) error) error {
	cypher := attachedTo + withEnds + " RETURN " + s.linkRow(detail)
	return s.db.read(ctx, cypher, s.with(parameters{"ids": []int64{node}}), func(row []any) error { return visit(s.linkFrom(row)) })
}

const (
	attachedTo = "MATCH (n) WHERE id(n) IN $ids MATCH (n)-[r]-()"
	withEnds   = " WITH r, startNode(r) AS a, endNode(r) AS b"
)

func (s *Selection) with(values parameters) parameters {
	maps.Copy(values, s.values)
	return values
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
	if detail&WithEndClocks != 0 {
		row += ", " + s.endColumns
	}
	return row
}

func (s *Selection) linkFrom(row []any) *Relationship {
	r := &Relationship{
		ID: as[int64](row[0]), Start: End{ID: as[int64](row[2])}, End: End{ID: as[int64](row[3])},
		Clock: s.clock(row[4], row[5], nil), Relationship: format.Relationship{Type: as[string](row[1]), Properties: propertiesFrom(row[6])},
	}
	if r.Properties != nil {
		r.Clock = s.reread(r.Clock, row[4], row[5], r.Properties)
	}
	if len(row) > 7 {
		r.Start.Clock, r.End.Clock = s.clock(row[7], row[8], row[9]), s.clock(row[10], row[11], row[12])
	}
	return r
}

// Matched counts the nodes, and the relationships, to which a rule gives a time. It stops at limit.
func (s *Selection) Matched(ctx context.Context, limit int64) (nodes, relationships int64, err error) {
	count := func(clauses []clause, pattern string) (int64, error) {
		if len(clauses) == 0 || err != nil {
			return 0, err
		}
		cypher := "MATCH " + pattern + " WHERE (" + timeOf(clauses, "x") + ") IS NOT NULL WITH x LIMIT $limit RETURN count(*)"
		return s.db.integer(ctx, cypher, parameters{"limit": limit}, 0)
	}
	nodes, err = count(s.nodes, "(x)")
	relationships, err = count(s.links, "()-[x]->()")
	return nodes, relationships, err
}
