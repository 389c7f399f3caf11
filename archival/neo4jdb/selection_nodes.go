package neo4jdb

import (
	"context"
	"fmt"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/config"
)

// NodesIn visits the nodes of a window that are due or unreadable, and may visit others.
func (s *Selection) NodesIn(ctx context.Context, window Window, detail Detail, visit func(*Node) error) error {
	filter := s.nodeFilter
	if detail.has(WithNotDue) {
		filter = s.nodeClauses.hasTime("n") + s.orHasDueOwner("n")
	}
	// The server leaves out the properties of a node that looks not due. If it is due after all, it is read again.
	query := nodeQuery{
		ids:        window.nodeIDs(),
		filter:     " WITH n WHERE " + filter,
		properties: "CASE WHEN " + s.nodeTextLooksNotDue + " THEN null ELSE " + propertiesOf("n") + " END",
		detail:     detail,
	}
	var readAgain []int64
	err := s.readNodes(ctx, s.db.read, query, func(node *Node) error {
		if detail.has(WithProperties) && node.Properties == nil && node.Time.State == Due {
			readAgain = append(readAgain, node.ID)
			return nil
		}
		return visit(node)
	})
	if err != nil {
		return err
	}
	return s.Nodes(ctx, readAgain, detail, visit)
}

// Nodes visits those of the nodes that exist. Like NodesIn, it passes over hidden nodes and markers.
func (s *Selection) Nodes(ctx context.Context, ids []int64, detail Detail, visit func(*Node) error) error {
	return s.readListedNodes(ctx, s.db.read, ids, detail, visit)
}

func (s *Selection) readListedNodes(
	ctx context.Context, run runner, ids []int64, detail Detail, visit func(*Node) error,
) error {
	if len(ids) == 0 {
		return nil
	}
	return s.readNodes(ctx, run, nodeQuery{ids: idList(ids), properties: propertiesOf("n"), detail: detail}, visit)
}

// A nodeQuery says which nodes n to read, and what of them.
type nodeQuery struct {
	ids        idSet
	filter     string // the clauses that follow the MATCH, if any
	properties string // the expression for the properties, if the detail has them
	detail     Detail
}

func (s *Selection) readNodes(ctx context.Context, run runner, query nodeQuery, visit func(*Node) error) error {
	properties := "n.toolName" // the only one that the choice of a label needs
	if query.detail.has(WithProperties) {
		properties = query.properties
	}
	degree := "null"
	if query.detail.has(WithDegree) {
		degree = s.db.Server.degreeCypher()
	}
	packed := packQuery{
		ids:            query.ids,
		match:          matchNodesInPack + query.filter,
		columns:        fmt.Sprintf("id(n), %s, labels(n), %s, %s", s.nodeTimeColumns, properties, degree),
		values:         s.values,
		withProperties: query.detail.has(WithProperties),
	}
	return s.db.readByID(ctx, run, packed, func(row []any) error {
		content := nodeFrom(row[nodeLabelsColumn], row[nodePropertiesColumn])
		if slices.ContainsFunc(content.Labels, IsOwnLabel) {
			return nil
		}
		return visit(s.nodeFromRow(row, content))
	})
}

// The columns of a node's row.
const (
	nodeIDColumn = iota
	nodeCodeColumn
	nodeTimeColumn
	nodeOwnersColumn
	nodeLabelsColumn
	nodePropertiesColumn // or only the value of toolName
	nodeDegreeColumn
)

func (s *Selection) nodeFromRow(row []any, content format.Node) *Node {
	node := &Node{
		ID:     as[int64](row[nodeIDColumn]),
		Time:   s.entityTime(row[nodeCodeColumn], row[nodeTimeColumn], row[nodeOwnersColumn]),
		Degree: as[int64](row[nodeDegreeColumn]),
		Node:   content,
	}
	toolName := row[nodePropertiesColumn]
	if node.Properties != nil {
		node.Time = s.timeFromProperties(node.Time, row[nodeCodeColumn], row[nodeTimeColumn], node.Properties)
		toolName = node.Properties.Get("toolName")
	}
	node.Label = chooseLabel(node, toolName)
	return node
}

// chooseLabel returns the one label under which a node is archived and counted. That is the label of its rule, or else
// the one that its toolName names, as in Insights data, or else the first that its rule does not require of all nodes.
func chooseLabel(node *Node, toolName any) string {
	var required []string
	if rule := node.Time.rule; rule != nil && !node.Time.Dependent {
		if rule.Label != config.AnyLabel {
			return rule.Label
		}
		required = rule.WithLabels
	}
	if name, isText := toolName.(string); isText && slices.Contains(node.Labels, name) {
		return name
	}
	if len(node.Labels) == 0 {
		return ""
	}
	for _, label := range node.Labels {
		if !slices.Contains(required, label) {
			return label
		}
	}
	return node.Labels[0]
}
