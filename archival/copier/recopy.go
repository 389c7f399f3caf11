package copier

import (
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// The methods here copy single entities long after the scan. Each uses a new Copier, because the ends that this one
// remembers may be stale by then.

// A Recopy names entities to copy again, as the source has them now.
type Recopy struct {
	Elements map[neo4jdb.Element]bool
	// Renew names those that get a new version even if the archive seems to have them, since its copy may be damaged.
	Renew map[neo4jdb.Element]bool
	// ContextNodes has the ids of nodes that were copied as context. They stay that, even if they now have one owner.
	ContextNodes map[int64]bool
	// NeverDeleted says that the caller knows each entity to be the holder of its id, however much it has changed.
	NeverDeleted bool
}

// Recopied is the outcome of a Recopy.
type Recopied struct {
	// Failures says why those entities cannot be archived that cannot.
	Failures map[neo4jdb.Element]error
	// Renewed counts the new versions of what Recopy.Renew names.
	Renewed int64
}

// Recopy copies the nodes, and then the relationships. After an error, Renewed still counts what it has written.
func (c *Copier) Recopy(ctx context.Context, request Recopy) (Recopied, error) {
	// The writer must see the last receipts, and what an earlier try has written.
	if err := c.Writer.Refresh(ctx); err != nil {
		return Recopied{}, err
	}
	outcome := Recopied{Failures: map[neo4jdb.Element]error{}}
	report := func(copied result) {
		switch {
		case copied.hasVanished():
		case copied.failure != nil:
			outcome.Failures[neo4jdb.ElementOf(copied.key.Kind, copied.id)] = copied.failure
		case copied.item.Renew:
			outcome.Renewed++
		}
	}
	nodeIDs, relationshipIDs := request.sortedIDs()
	readNodes := func(visit func(*neo4jdb.Node) error) error {
		return c.Selection.Nodes(ctx, nodeIDs, neo4jdb.WithProperties, func(node *neo4jdb.Node) error {
			node.Time = request.timeOf(node.ID, node.Time)
			return visit(node)
		})
	}
	readRelationships := func(visit func(*neo4jdb.Relationship) error) error {
		const detail = neo4jdb.WithProperties | neo4jdb.WithEndTimes
		return c.Selection.Relationships(ctx, relationshipIDs, detail, func(live *neo4jdb.Relationship) error {
			live.Start.Time = request.timeOf(live.Start.ID, live.Start.Time)
			live.End.Time = request.timeOf(live.End.ID, live.End.Time)
			if !live.Due() { // It has ceased to be, or a stranger has taken its id.
				return nil
			}
			return visit(live)
		})
	}

	fresh := New(c.Options)
	fresh.renew = request.Renew
	if request.NeverDeleted {
		fresh.premise = isHolder
	}
	if err := fresh.copyNodes(ctx, readNodes, report); err != nil {
		return outcome, err
	}
	err := fresh.copyRelationships(ctx, readRelationships, report)
	return outcome, err
}

func (r Recopy) sortedIDs() (nodes, relationships []int64) {
	for element := range r.Elements {
		if element.Relationship {
			relationships = append(relationships, element.ID)
		} else {
			nodes = append(nodes, element.ID)
		}
	}
	slices.Sort(nodes)
	slices.Sort(relationships)
	return nodes, relationships
}

// timeOf keeps a context node timeless that has become a dependent since it was copied.
func (r Recopy) timeOf(node int64, now neo4jdb.EntityTime) neo4jdb.EntityTime {
	if r.ContextNodes[node] && now.Dependent {
		return neo4jdb.EntityTime{}
	}
	return now
}

// WriteNextVersion stores a node's draft as the version after newest, for a caller that knows which entity it is.
func (c *Copier) WriteNextVersion(
	ctx context.Context, node *neo4jdb.Node, draft *format.Draft, newest format.Header,
) error {
	batch := &Batch{}
	item := batch.Add(draft, node.Label, node.Properties)
	item.supersede(newest, c.Writer.Run)
	if !c.Writer.Holders.IsLive(newest) {
		item.predecessor = format.Header{} // What was purged gets no ending.
	}
	return c.Writer.create(ctx, batch)
}

// CopyWithEnds archives relationships that were read already. knownEnds are the versions of those of their ends that
// the copier cannot read from the source. It passes over a relationship that cannot be archived.
func (c *Copier) CopyWithEnds(
	ctx context.Context, relationships []*neo4jdb.Relationship, knownEnds []archival.Version,
) error {
	fresh := New(c.Options)
	for _, end := range knownEnds {
		fresh.ends.remember([]*Item{{Draft: &format.Draft{Document: end.Document}}})
	}
	read := func(visit func(*neo4jdb.Relationship) error) error {
		for _, relationship := range relationships {
			if err := visit(relationship); err != nil {
				return err
			}
		}
		return nil
	}
	return fresh.copyRelationships(ctx, read, func(result) {})
}
