package runs

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// A locator says whether the source still has archived entities under their ids.
type locator struct {
	Job
	source *neo4jdb.Selection
	store  format.Store
	keys   format.Keys
}

// A sighting is what the source has under a version's id.
type sighting int

const (
	absent    sighting = iota // nothing, or another entity
	doubtful                  // a node with its label and without a key, which is either much edited or a stranger
	edited                    // the same entity, with other content
	unchanged                 // that very version
)

func (j Job) newLocator(ctx context.Context) (*locator, error) {
	indexes, err := j.Archive.Definitions(ctx)
	// The rules only have to give each node its time, so any cutoff will do.
	cutoffs := slices.Repeat([]time.Time{time.Now()}, len(j.Settings.Rules))
	source := j.Source.Select(j.Settings.Rules, cutoffs, j.Zone, nil)
	return &locator{j, source, format.StoreOf(j.Source.StoreID), Keys(j.Settings.Keys, indexes)}, err
}

// lookFor gives a sighting for each version. They are all nodes or all relationships, and a zero one is absent.
func (l *locator) lookFor(ctx context.Context, versions []archival.Version) ([]sighting, error) {
	sightings, positions := make([]sighting, len(versions)), map[int64][]int{}
	var ends []format.Entity
	for i, version := range versions {
		if version.Kind != 0 && version.Source.Store == l.store {
			positions[version.Source.ID] = append(positions[version.Source.ID], i)
		}
		if version.Kind == format.KindRelationship {
			ends = append(ends, version.Start.Entity, version.End.Entity)
		}
	}
	ids := slices.Sorted(maps.Keys(positions))
	if len(ends) == 0 {
		return sightings, neo4jdb.Retry(ctx, func() error {
			return l.source.Nodes(ctx, ids, neo4jdb.WithProperties, func(node *neo4jdb.Node) error {
				for _, i := range positions[node.ID] {
					sightings[i] = l.compareNode(versions[i], node)
				}
				return nil
			})
		})
	}
	places, err := l.locate(ctx, format.KindDueNode, ends)
	if err != nil {
		return nil, err
	}
	return sightings, neo4jdb.Retry(ctx, func() error {
		return l.source.Relationships(ctx, ids, neo4jdb.WithProperties, func(link *neo4jdb.Relationship) error {
			for _, i := range positions[link.ID] {
				sightings[i] = compareLink(versions[i], link, places.live)
			}
			return nil
		})
	})
}

func (l *locator) compareNode(version archival.Version, live *neo4jdb.Node) sighting {
	// Dependents are often equal, and then only their owners' times tell them apart.
	otherOwner := live.Time.Dependent && version.Kind == format.KindDueNode && !live.Time.At.Equal(version.Time)
	if content, _ := live.Content(); content == version.Content && !otherOwner {
		return unchanged
	}
	stored, err := version.Content.Node()
	if err != nil {
		return absent
	}
	return compareEdited(stored, live.Node, l.keys)
}

// compareEdited tells an edited node from a stranger that has taken its id. An edit has a label in common, and the same
// key. Without a key, no more of the stored properties have changed than have stayed.
func compareEdited(stored, live format.Node, keys format.Keys) sighting {
	shared := slices.ContainsFunc(stored.Labels, func(label string) bool { return slices.Contains(live.Labels, label) })
	if !shared && len(stored.Labels) > 0 {
		return absent
	}
	if key, definition := keys.Of(stored); definition != nil && !definition.Key(live.Properties).IsZero() {
		if key == definition.Key(live.Properties) {
			return edited
		}
		return absent
	}
	stayed := 0
	for _, property := range stored.Properties {
		was, _ := format.AppendValue(nil, property.Value)
		now, _ := format.AppendValue(nil, live.Properties.Get(property.Key))
		if slices.Equal(was, now) {
			stayed++
		}
	}
	if 2*stayed >= len(stored.Properties) {
		return edited
	}
	return doubtful
}

// compareLink needs the ends, because ids that were freed together are used again together: a stranger may have a
// relationship's id, type and end ids.
func compareLink(version archival.Version, live *neo4jdb.Relationship, liveEnds map[format.Entity]int64) sighting {
	start, hasStart := liveEnds[version.Start.Entity]
	end, hasEnd := liveEnds[version.End.Entity]
	if !hasStart || !hasEnd || start != live.Start.ID || end != live.End.ID || version.Key != format.RelationshipKey(live.Type, start, end) {
		return absent
	}
	if content, _ := live.Content(); content == version.Content {
		return unchanged
	}
	return edited
}

// whereabouts says where entities are.
type whereabouts struct {
	live, purged map[format.Entity]int64 // by their last ids
	// missing has the newest versions of those that are neither, and doubtful the ids of those of them that may be live.
	missing  map[format.Entity]format.Header
	doubtful map[format.Entity]int64
}

func (l *locator) locate(ctx context.Context, kind format.Kind, entities []format.Entity) (found whereabouts, err error) {
	newest, purgedBy, err := l.newestStamps(ctx, kind, entities)
	if err != nil {
		return found, err
	}
	found = whereabouts{map[format.Entity]int64{}, map[format.Entity]int64{}, newest, map[format.Entity]int64{}}
	var refs []format.Ref
	for entity, stamp := range newest {
		if purgedBy[stamp.Ref()] != 0 {
			found.purged[entity] = stamp.Source.ID
			delete(found.missing, entity)
		} else {
			refs = append(refs, stamp.Ref())
		}
	}
	versions, err := l.intactVersions(ctx, kind, refs)
	if err != nil {
		return found, err
	}
	sightings, err := l.lookFor(ctx, versions)
	for i, seen := range sightings {
		switch version := versions[i]; seen {
		case edited, unchanged:
			found.live[version.Entity] = version.Source.ID
			delete(found.missing, version.Entity)
		case doubtful:
			found.doubtful[version.Entity] = version.Source.ID
		case absent:
		}
	}
	return found, err
}

// newestStamps returns the newest version of each entity, and the run that has purged it, if any.
func (j Job) newestStamps(ctx context.Context, kind format.Kind, entities []format.Entity) (map[format.Entity]format.Header, map[format.Ref]format.RunID, error) {
	versions, err := j.Archive.HeadersOf(ctx, kind, entities)
	if err != nil {
		return nil, nil, err
	}
	newest := make(map[format.Entity]format.Header, len(entities))
	for _, entity := range entities {
		if len(versions[entity]) > 0 {
			newest[entity] = slices.MaxFunc(versions[entity], format.Header.Compare)
		}
	}
	purgedBy, err := j.Archive.Purged(ctx, slices.Collect(maps.Values(newest)))
	return newest, purgedBy, err
}

// intactVersions returns those of the named versions that the archive has whole, in any order.
func (j Job) intactVersions(ctx context.Context, kind format.Kind, refs []format.Ref) (versions []archival.Version, err error) {
	_, err = j.Archive.FindVersions(ctx, kind, refs, func(page []archival.Version) error {
		versions = append(versions, page...)
		return nil
	})
	return versions, err
}
