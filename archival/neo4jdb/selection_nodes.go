package neo4jdb

import (
	"context"
	"fmt"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/idset"
)

// NodesIn visits the nodes of a window that are due or unreadable, and may visit others. WithProperties holds for the
// due ones.
func (s *Selection) NodesIn(ctx context.Context, window Window, detail Detail, visit func(*Node) error) error {
	filter, looksNotDue := s.nodeFilter, s.nodeTextLooksNotDue
	if wider := s.widerNodeFilter(detail); wider != "" {
		filter = wider
		looksNotDue += " OR NOT coalesce(" + s.nodeFilter + ", false)"
	}
	// The server leaves out the properties of a node that looks not due. If it is due after all, it is read again.
	query := nodeQuery{
		ids:        window.nodeIDs(),
		filter:     " WITH n WHERE " + filter,
		properties: "CASE WHEN " + looksNotDue + " THEN " + toolNameCypher + " ELSE " + propertiesOf("n") + " END",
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

// widerNodeFilter is the filter for a detail that asks for more nodes than those that may be due. Otherwise it is
// empty.
func (s *Selection) widerNodeFilter(detail Detail) string {
	if detail.has(WithNotDue) {
		return s.nodeClauses.hasTime("n") + s.orHasOwner("n", s.nodeClauses.hasTime("o"))
	}
	if mayBeExempt := s.nodeClauses.mayBeExempt("n"); detail.has(WithExempt) && mayBeExempt != "" {
		return mayBeExempt + " OR " + s.nodeFilter
	}
	return ""
}

// toolNameCypher stands in for the properties of a node. It is the only one that the choice of a label needs.
const toolNameCypher = "n.toolName"

// Nodes visits those of the nodes that exist. Like NodesIn, it passes over hidden nodes and markers.
func (s *Selection) Nodes(ctx context.Context, ids []int64, detail Detail, visit func(*Node) error) error {
	return s.readListedNodes(ctx, s.db.read, ids, detail, visit)
}

// EachBatchOfNodes is Nodes for any number of ids. It retries, and passes visit each node once.
func (s *Selection) EachBatchOfNodes(
	ctx context.Context, ids *idset.Set, detail Detail, visit func([]*Node) error,
) error {
	batchSize := 2000
	if detail.has(WithProperties) {
		batchSize = 500 // A batch is in memory whole.
	}
	for batch := range ids.Batches(batchSize) {
		var nodes []*Node
		err := Retry(ctx, func() error {
			nodes = nil
			return s.Nodes(ctx, batch, detail, func(node *Node) error {
				nodes = append(nodes, node)
				return nil
			})
		})
		if err != nil {
			return err
		}
		if err := visit(nodes); err != nil {
			return err
		}
	}
	return nil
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
	properties := toolNameCypher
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
		node.Time = timeFromProperties(node.Time, row[nodeCodeColumn], row[nodeTimeColumn], node.Properties)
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
