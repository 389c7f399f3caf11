// Package locate says whether the source has archived entities under their ids. Neo4j gives a freed id to the next
// new entity, so an id alone proves nothing.
package locate

import (
	"context"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/identity"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/rules"
)

// A Locator compares an archive with its source. It writes to neither.
type Locator struct {
	archive archival.Archive
	source  *neo4jdb.Selection
	judge   *identity.Judge
	drafter rules.Drafter
}

// New learns the keys from the settings, the source and the archive.
func New(
	ctx context.Context, source *neo4jdb.Database, archive archival.Archive, ruleSet rules.Rules,
) (*Locator, error) {
	judge, err := ruleSet.ReadJudge(ctx, source, archive)
	if err != nil {
		return nil, err
	}
	return &Locator{
		archive: archive,
		source:  ruleSet.SelectForTimes(source),
		judge:   judge,
		drafter: ruleSet.Drafter(source, judge),
	}, nil
}

// LookFor says what the source has under the id of each version, as if none were purged or had ended. They are all
// nodes or all relationships, and a zero one finds a Stranger.
func (l *Locator) LookFor(ctx context.Context, versions []archival.Version) ([]identity.Verdict, error) {
	positions := map[int64][]int{} // in versions, by Neo4j id
	var ends []format.Entity
	for i, version := range versions {
		if !version.IsZero() && version.Source.Store == l.drafter.Store {
			positions[version.Source.ID] = append(positions[version.Source.ID], i)
		}
		if version.Kind == format.KindRelationship {
			ends = append(ends, version.Start.Entity, version.End.Entity)
		}
	}
	ids := slices.Sorted(maps.Keys(positions))
	verdicts := make([]identity.Verdict, len(versions))

	if len(ends) == 0 {
		return verdicts, neo4jdb.Retry(ctx, func() error {
			return l.source.Nodes(ctx, ids, neo4jdb.WithProperties, func(node *neo4jdb.Node) (err error) {
				for _, i := range positions[node.ID] {
					if verdicts[i], err = l.compareNode(ctx, versions[i], node); err != nil {
						return err
					}
				}
				return nil
			})
		})
	}

	located, err := l.Locate(ctx, format.KindNode, ends)
	if err != nil {
		return nil, err
	}
	return verdicts, neo4jdb.Retry(ctx, func() error {
		return l.source.Relationships(ctx, ids, neo4jdb.WithProperties, func(live *neo4jdb.Relationship) error {
			for _, i := range positions[live.ID] {
				start, hasStart := located.Live[versions[i].Start.Entity]
				end, hasEnd := located.Live[versions[i].End.Entity]
				if hasStart && hasEnd {
					liveEnds := [2]int64{start, end}
					verdicts[i] = identity.CompareBetween(unended(versions[i]), l.drafter.Store, live, liveEnds)
				}
			}
			return nil
		})
	})
}

func unended(version archival.Version) identity.Archived {
	version.Ending = format.Ending{}
	return identity.Archived{Document: &version.Document}
}

func (l *Locator) compareNode(
	ctx context.Context, version archival.Version, live *neo4jdb.Node,
) (identity.Verdict, error) {
	draft, unfit := l.drafter.Node(live)
	if unfit != nil {
		return identity.Doubtful, nil //nolint:nilerr // What cannot be encoded cannot be compared.
	}
	verdict, err := l.judge.Compare(ctx, unended(version), draft)
	// Dependents are often equal, and then only their owners' times tell whether this is that very version.
	otherOwner := live.Time.Dependent && version.IsDue() && !version.HasTimeOf(draft.Header)
	if verdict == identity.Unchanged && otherOwner {
		verdict = identity.Edited
	}
	return verdict, err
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

// Locate finds each entity by its newest version. A node that is only identity.Likely counts as live, since the callers
// would otherwise leave it without relationships that a purge took from it.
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
		if !version.Ending.IsGone() {
			unpurged = append(unpurged, version.Ref())
		}
	}
	versions, err := l.archive.IntactVersions(ctx, kind, unpurged)
	if err != nil {
		return Locations{}, err
	}
	verdicts, err := l.LookFor(ctx, versions)
	if err != nil {
		return Locations{}, err
	}
	for i, version := range versions {
		switch verdicts[i] {
		case identity.Likely, identity.Edited, identity.Unchanged:
			found.Live[version.Entity] = version.Source.ID
			delete(found.Missing, version.Entity)
		case identity.Doubtful:
			found.Doubtful[version.Entity] = version.Source.ID
		case identity.Stranger:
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
