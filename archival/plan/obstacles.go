package plan

import (
	"context"
	"sync"
	"time"

	"github.com/coldgraph/coldgraph/archival/copier"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/holders"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/protection"
	"github.com/coldgraph/coldgraph/archival/rules"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/internal/idset"
)

// obstacles are the entities that keep their groups in the source, whatever their times are: those that cannot be
// archived, and those that a restore protects. They are found with the copier's own drafts and verdicts. It is safe
// for concurrent use.
type obstacles struct {
	selection  *neo4jdb.Selection
	drafter    rules.Drafter
	protection protection.Finder
	writer     *copier.Writer // it writes nothing; nil if no run is protected

	mutex                sync.Mutex // guards the rest
	nodes, relationships idset.Groups[runs.Reason]
	examples             runs.Tally // its problems name what cannot be archived
}

func (s *survey) newObstacles(ctx context.Context, control *runs.Control) (*obstacles, error) {
	drafter := s.Rules.Drafter(s.Source, s.judge)
	otherStores := control.OtherStores || (control.Store != "" && control.Store != s.Source.StoreID)
	o := &obstacles{
		selection: s.selection,
		drafter:   drafter,
		protection: protection.Finder{
			Archive:     s.Archive,
			Runs:        control.ProtectedRuns(),
			Store:       drafter.Store,
			OtherStores: otherStores,
		},
		nodes:         idset.Groups[runs.Reason]{},
		relationships: idset.Groups[runs.Reason]{},
	}
	if len(o.protection.Runs) == 0 {
		return o, nil
	}
	nextRun := format.NextRun(control.LastRun, time.Now())
	held, err := holders.OpenToRead(ctx,
		holders.Options{Archive: s.Archive, Store: drafter.Store, Run: nextRun, OtherStores: otherStores})
	o.writer = &copier.Writer{Archive: s.Archive, Holders: held, Judge: s.judge, Run: nextRun, OtherStores: otherStores}
	return o, err
}

func (o *obstacles) ofKind(kind format.Kind) idset.Groups[runs.Reason] {
	if kind == format.KindRelationship {
		return o.relationships
	}
	return o.nodes
}

// reasonOf returns "" for an entity that is no obstacle.
func (o *obstacles) reasonOf(kind format.Kind, id int64) runs.Reason {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	reason, _ := o.ofKind(kind).NameOf(id)
	return reason
}

func (o *obstacles) addProtected(kind format.Kind, id int64) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.ofKind(kind).Add(runs.KeptProtected, id)
}

func (o *obstacles) addNotArchivable(key format.IndexKey, id int64, cause error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.ofKind(key.Kind).Add(runs.KeptNotArchivable, id)
	o.examples.Name(runs.ProblemWith(key, id, runs.KeptNotArchivable, cause.Error()))
}

// draftNode returns nil for a node that cannot be archived, and notes that. It takes the node's properties, so that no
// scan has many in memory.
func (o *obstacles) draftNode(node *neo4jdb.Node) *format.Draft {
	draft, err := o.drafter.Node(node)
	node.Properties = nil
	if err != nil {
		o.addNotArchivable(node.IndexKey(), node.ID, err)
	}
	return draft
}

// inspecting returns a reader that also looks for obstacles among all that it reads.
func inspecting[T any](
	o *obstacles, read windowReader[T], inspect func(*inspection, *T),
) windowReader[T] {
	return func(ctx context.Context, window neo4jdb.Window, detail neo4jdb.Detail, visit func(*T) error) error {
		pending := &inspection{obstacles: o}
		err := read(ctx, window, detail|neo4jdb.WithProperties, func(entity *T) error {
			inspect(pending, entity)
			if pending.batch.Full(windowSize) {
				if err := pending.findProtected(ctx); err != nil {
					return err
				}
			}
			return visit(entity)
		})
		if err != nil {
			return err
		}
		return pending.findProtected(ctx)
	}
}

// An inspection has the due entities of one window that may be protected. They are all nodes or all relationships.
type inspection struct {
	*obstacles
	batch copier.Batch
	ends  [][2]neo4jdb.End // of each item, if those are relationships
}

func (i *inspection) addNode(node *neo4jdb.Node) {
	if node.Time.State != neo4jdb.Due {
		node.Properties = nil
		return
	}
	if draft := i.draftNode(node); draft != nil && i.writer != nil {
		i.batch.Add(draft, node.Label, nil)
	}
}

func (i *inspection) addRelationship(relationship *neo4jdb.Relationship) {
	defer func() { relationship.Properties = nil }()
	if !relationship.Due() {
		return
	}
	draft, _, err := i.drafter.Relationship(relationship)
	if err != nil {
		i.addNotArchivable(relationship.IndexKey(), relationship.ID, err)
	} else if i.writer != nil {
		i.batch.Add(draft, relationship.Type, nil)
		i.ends = append(i.ends, relationship.Ends())
	}
}

// findProtected asks which entity each item is, and whether that is protected. It empties the inspection.
func (i *inspection) findProtected(ctx context.Context) error {
	if len(i.batch.Items) == 0 {
		return nil
	}
	if err := i.attachEnds(ctx); err != nil {
		return err
	}
	if err := i.writer.Foresee(ctx, &i.batch); err != nil {
		return err
	}
	headers := make([]format.Header, len(i.batch.Items))
	for position, item := range i.batch.Items {
		headers[position] = item.Header
	}
	*i = inspection{obstacles: i.obstacles}

	protected, err := i.protection.Among(ctx, headers[0].Kind, headers)
	for _, header := range headers {
		if protected[header.Entity] {
			i.addProtected(header.Kind, header.Source.ID)
		}
	}
	return err
}

// attachEnds gives each relationship the entities of its ends, which are part of what identifies it.
func (i *inspection) attachEnds(ctx context.Context) error {
	var ids idset.Set
	for _, pair := range i.ends {
		ids.Add(pair[0].ID)
		ids.Add(pair[1].ID)
	}
	archived := map[int64]format.End{}
	err := i.selection.EachBatchOfNodes(ctx, &ids, neo4jdb.WithProperties, func(nodes []*neo4jdb.Node) error {
		var batch copier.Batch
		for _, node := range nodes {
			if draft := i.draftNode(node); draft != nil {
				batch.Add(draft, node.Label, nil)
			}
		}
		err := i.writer.Foresee(ctx, &batch)
		for _, item := range batch.Items {
			archived[item.Source.ID] = format.End{Entity: item.Entity, Time: item.Time}
		}
		return err
	})
	for position, pair := range i.ends {
		i.batch.Items[position].Attach(archived[pair[0].ID], archived[pair[1].ID])
	}
	return err
}
