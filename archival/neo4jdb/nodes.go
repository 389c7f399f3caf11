package neo4jdb

import (
	"context"
	"fmt"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
)

// NodesIn visits the nodes of a window that are due or unreadable, and may visit others.
func (s *Selection) NodesIn(ctx context.Context, window Window, detail Detail, visit func(*Node) error) error {
	filter, properties := s.nodeFilter, "CASE WHEN "+s.nodeUnlikely+" THEN null ELSE "+propertiesOf("n")+" END"
	if detail&WithNotDue != 0 {
		filter = "(" + timeOf(s.nodes, "n") + ") IS NOT NULL" + s.orOwned("n")
	}
	var misjudged []int64
	err := s.readNodes(ctx, s.db.read, window.packs, " WITH n WHERE "+filter, properties, detail, func(node *Node) error {
		if detail&WithProperties != 0 && node.Properties == nil && node.Time.State == Due {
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

// Nodes visits those of the nodes that exist. Like every read of a Selection, it passes over hidden nodes and markers.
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
		degree = s.db.Server.degree()
	}
	if detail&WithProperties == 0 {
		properties = "n.toolName"
	}
	columns := fmt.Sprintf("id(n), %s, labels(n), %s, %s", s.nodeColumns, properties, degree)
	return s.db.seek(ctx, run, ids, query{nodesInPack + filter, columns, s.values, detail}, func(row []any) error {
		node := &Node{ID: as[int64](row[0]), Node: nodeFrom(row[4], row[5]), Degree: as[int64](row[6])}
		if slices.ContainsFunc(node.Labels, IsOwnLabel) {
			return nil
		}
		toolName := row[5]
		if node.Time = s.clock(row[1], row[2], row[3]); node.Properties != nil {
			node.Time, toolName = s.reread(node.Time, row[1], row[2], node.Properties), node.Properties.Get("toolName")
		}
		node.Label = node.Time.label(node.Labels, toolName)
		return visit(node)
	})
}

// reread takes the time from the properties, which the server read a moment later: a writer may have come between.
func (s *Selection) reread(clock EntityTime, verdict, value any, properties format.Properties) EntityTime {
	if clock.rule == nil || clock.Dependent {
		return clock
	}
	now := properties.Get(clock.rule.Time)
	if n, isInteger := now.(int64); isInteger && n == value {
		return clock
	}
	return s.ownClock(verdict, now)
}
