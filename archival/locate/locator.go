// Package locate says whether the source has archived entities under their ids. Neo4j gives a freed id to the next
// new entity, so an id alone proves nothing.
package locate

import (
	"context"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/rules"
)

// A Locator compares an archive with its source. It writes to neither.
type Locator struct {
	archive archival.Archive
	source  *neo4jdb.Selection
	store   format.Store
	keys    format.Keys
}

// New reads the definitions of the keys from the archive.
func New(
	ctx context.Context, source *neo4jdb.Database, archive archival.Archive, ruleSet rules.Rules,
) (*Locator, error) {
	indexes, err := archive.Definitions(ctx)
	if err != nil {
		return nil, err
	}
	return &Locator{
		archive: archive,
		source:  ruleSet.SelectForTimes(source),
		store:   format.StoreOf(source.StoreID),
		keys:    rules.Keys(ruleSet.Settings.Keys, indexes),
	}, nil
}

// LookFor says what the source has under the id of each version. They are all nodes or all relationships, and a zero
// one is Absent.
func (l *Locator) LookFor(ctx context.Context, versions []archival.Version) ([]Presence, error) {
	positions := map[int64][]int{} // in versions, by Neo4j id
	var ends []format.Entity
	for i, version := range versions {
		if !version.IsZero() && version.Source.Store == l.store {
			positions[version.Source.ID] = append(positions[version.Source.ID], i)
		}
		if version.Kind == format.KindRelationship {
			ends = append(ends, version.Start.Entity, version.End.Entity)
		}
	}
	ids := slices.Sorted(maps.Keys(positions))
	presence := make([]Presence, len(versions))
	if len(ends) == 0 {
		return presence, neo4jdb.Retry(ctx, func() error {
			return l.source.Nodes(ctx, ids, neo4jdb.WithProperties, func(node *neo4jdb.Node) error {
				for _, i := range positions[node.ID] {
					presence[i] = compareNode(versions[i], node, l.keys)
				}
				return nil
			})
		})
	}
	located, err := l.Locate(ctx, format.KindNode, ends)
	if err != nil {
		return nil, err
	}
	return presence, neo4jdb.Retry(ctx, func() error {
		return l.source.Relationships(ctx, ids, neo4jdb.WithProperties, func(live *neo4jdb.Relationship) error {
			for _, i := range positions[live.ID] {
				presence[i] = compareRelationship(versions[i], live, located.Live)
			}
			return nil
		})
	})
}

// Locations says where entities are.
type Locations struct {
	// Live and Purged give the id that each entity has, or last had.
	Live, Purged map[format.Entity]int64
	// Missing has the newest versions of those that are neither. Doubtful has the ids of those of them that may be
	// live.
	Missing  map[format.Entity]format.Header
	Doubtful map[format.Entity]int64
}

// Locate finds each entity by its newest version.
func (l *Locator) Locate(ctx context.Context, kind format.Kind, entities []format.Entity) (Locations, error) {
	newest, err := NewestVersions(ctx, l.archive, kind, entities)
	if err != nil {
		return Locations{}, err
	}
	found := Locations{
		Live:     map[format.Entity]int64{},
		Purged:   map[format.Entity]int64{},
		Missing:  map[format.Entity]format.Header{},
		Doubtful: map[format.Entity]int64{},
	}
	var unpurged []format.Ref
	for entity, version := range newest {
		if version.PurgedBy != 0 {
			found.Purged[entity] = version.Source.ID
			continue
		}
		found.Missing[entity] = version.Header
		unpurged = append(unpurged, version.Ref())
	}
	versions, err := l.archive.IntactVersions(ctx, kind, unpurged)
	if err != nil {
		return Locations{}, err
	}
	presence, err := l.LookFor(ctx, versions)
	if err != nil {
		return Locations{}, err
	}
	for i, version := range versions {
		switch presence[i] {
		case Edited, Unchanged:
			found.Live[version.Entity] = version.Source.ID
			delete(found.Missing, version.Entity)
		case Doubtful:
			found.Doubtful[version.Entity] = version.Source.ID
		case Absent:
		}
	}
	return found, nil
}

// A Newest is the newest version of an entity. It alone says whether the entity is purged.
type Newest struct {
	format.Header
	PurgedBy format.RunID // zero if no receipt lists this version
}

// NewestVersions leaves out the entities that the archive lacks.
func NewestVersions(
	ctx context.Context, archive archival.Archive, kind format.Kind, entities []format.Entity,
) (map[format.Entity]Newest, error) {
	versions, err := archive.HeadersOf(ctx, kind, entities)
	if err != nil {
		return nil, err
	}
	headers := make(map[format.Entity]format.Header, len(entities))
	for _, entity := range entities {
		if len(versions[entity]) > 0 {
			headers[entity] = slices.MaxFunc(versions[entity], format.Header.Compare)
		}
	}
	purgedBy, err := archive.Purged(ctx, slices.Collect(maps.Values(headers)))
	if err != nil {
		return nil, err
	}
	newest := make(map[format.Entity]Newest, len(headers))
	for entity, header := range headers {
		newest[entity] = Newest{Header: header, PurgedBy: purgedBy[header.Ref()]}
	}
	return newest, nil
}
