package lifecycle

import (
	"context"
	"log/slog"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/locate"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/rules"
	"github.com/coldgraph/coldgraph/archival/subject"
	"github.com/coldgraph/coldgraph/internal/idset"
)

// maxNamedInSource is how many of the nodes that the source still has a record names.
const maxNamedInSource = 20

// lookInSource notes in an erasure's record how much of its data the source still has, or that it could not be asked.
func (j Job) lookInSource(ctx context.Context, planned *removal, keys []subject.Key) error {
	j.Meter.Begin("looking in the source", 0, 0)
	source, err := j.Source(ctx)
	if err == nil {
		search := &sourceSearch{job: j, source: source, redacted: planned.Record.Redacted}
		planned.Record.InSource, err = search.count(ctx, planned, keys)
		live := slices.Collect(search.nodes.All())
		planned.Record.InSourceNodes = live[:min(len(live), maxNamedInSource)]
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		slog.Warn("cannot tell whether the source still has the data", "error", err)
		planned.Record.SourceUnchecked = true
	}
	return nil
}

// A sourceSearch finds the live entities from which a run would copy erased data again.
type sourceSearch struct {
	job      Job
	source   *neo4jdb.Database
	redacted []string

	nodes, relationships idset.Set
}

func (s *sourceSearch) count(ctx context.Context, planned *removal, keys []subject.Key) (int64, error) {
	if err := s.findByIdentity(ctx, planned); err != nil {
		return 0, err
	}
	// The application may have created the subject anew, after a purge or a deletion.
	for _, key := range keys {
		if err := key.EachLive(ctx, s.source, s.noteNode); err != nil {
			return 0, err
		}
	}
	return s.nodes.Len() + s.relationships.Len(), nil
}

// findByIdentity looks for the erased nodes under their ids. A relationship cannot outlive them, so only a redaction
// has to look for those.
func (s *sourceSearch) findByIdentity(ctx context.Context, planned *removal) error {
	ruleSet := rules.Rules{Settings: s.job.Settings, Zone: s.job.Zone}
	locator, err := locate.New(ctx, s.source, s.job.Archive, ruleSet)
	if err != nil {
		return err
	}
	live := ruleSet.SelectForTimes(s.source)
	for batch := range slices.Chunk(planned.erased.Nodes, batchSize) {
		found, err := locator.Locate(ctx, format.KindNode, batch)
		if err != nil {
			return err
		}
		err = live.Nodes(ctx, slices.Sorted(maps.Values(found.Live)), neo4jdb.WithProperties,
			func(node *neo4jdb.Node) error {
				s.noteNode(node.ID, node.Node)
				return nil
			})
		if err != nil {
			return err
		}
	}
	if len(s.redacted) == 0 {
		return nil
	}

	findLive := func(page []archival.StoredVersion) error {
		entities := make([]format.Entity, len(page))
		for i, relationship := range page {
			entities[i] = relationship.Entity
		}
		found, err := locator.Locate(ctx, format.KindRelationship, entities)
		if err != nil {
			return err
		}
		return live.Relationships(ctx, slices.Sorted(maps.Values(found.Live)), neo4jdb.WithProperties,
			func(relationship *neo4jdb.Relationship) error {
				if s.hasErased(relationship.Properties) {
					s.relationships.Add(relationship.ID)
				}
				return nil
			})
	}
	return planned.change.eachDocument(ctx, s.job.Archive, format.KindRelationship, findLive)
}

func (s *sourceSearch) noteNode(id int64, node format.Node) {
	if s.hasErased(node.Properties) {
		s.nodes.Add(id)
	}
}

// hasErased is false for an entity that has none of the redacted properties.
func (s *sourceSearch) hasErased(properties format.Properties) bool {
	return len(s.redacted) == 0 || len(properties.Without(s.redacted)) < len(properties)
}
