package copier

import (
	"context"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// A fate is what has become of a relationship's end. A node that is neither live nor deleted was purged or withdrawn.
type fate struct {
	live    bool
	id      int64 // if it is live
	isDue   bool  // if it is live
	deleted bool  // by the application
	wasDue  bool
	// storedAsDue says that its newest version is due. A node that ceases to be due gets no new version for that alone.
	storedAsDue bool
}

func (f fate) isLiveAndNotDue() bool { return f.live && !f.isDue }

// liveID returns the node's id in the source, or one that no node has.
func (f fate) liveID() int64 {
	if !f.live {
		return -1
	}
	return f.id
}

// fatesOfEnds finds out what has become of the ends of some relationships.
func (r review) fatesOfEnds(ctx context.Context, relationships []archival.Version) (map[format.Entity]fate, error) {
	newest, err := r.newestOfEnds(ctx, relationships)
	if err != nil {
		return nil, err
	}
	live := map[int64]format.Entity{}
	fates := make(map[format.Entity]fate, len(newest))
	for entity, version := range newest {
		shouldBeLive := version.Source.Store == r.Drafter.Store && r.Writer.Holders.IsLive(version)
		if shouldBeLive {
			live[version.Source.ID] = entity
		}
		// The application may have deleted it since the nodes were reviewed, so it counts as that until it is found.
		deleted := shouldBeLive || version.Ending.IsHistory()
		fates[entity] = fate{deleted: deleted, wasDue: version.IsOrWasDue(), storedAsDue: version.IsDue()}
	}

	return fates, r.Selection.Nodes(ctx, slices.Sorted(maps.Keys(live)), 0, func(node *neo4jdb.Node) error {
		found := fates[live[node.ID]]
		found.live = true
		found.deleted = false
		found.id = node.ID
		found.isDue = node.Time.State == neo4jdb.Due
		fates[live[node.ID]] = found
		return nil
	})
}

// newestOfEnds returns the newest version of each end. Most still hold their first id, and then their older versions
// need not be read.
func (r review) newestOfEnds(
	ctx context.Context, relationships []archival.Version,
) (map[format.Entity]format.Header, error) {
	// An end may just have been copied for another relationship. Its older version would make it pass for purged.
	if err := r.Writer.seeOwnNodes(ctx); err != nil {
		return nil, err
	}
	var ends []format.Entity
	var ids []int64
	for _, relationship := range relationships {
		ends = append(ends, relationship.Start.Entity, relationship.End.Entity)
		ids = append(ids, relationship.Start.Entity.ID, relationship.End.Entity.ID)
	}
	occupancies, err := r.Writer.Holders.At(ctx, format.KindNode, slices.Compact(slices.Sorted(slices.Values(ids))))
	if err != nil {
		return nil, err
	}

	newest := map[format.Entity]format.Header{}
	ends = slices.DeleteFunc(ends, func(end format.Entity) bool {
		holder := occupancies[end.ID].Holder
		if holder.Entity == end {
			newest[end] = holder
		}
		return holder.Entity == end
	})
	versions, err := r.Writer.Archive.HeadersOf(ctx, format.KindNode, ends)
	for _, end := range ends {
		if len(versions[end]) > 0 {
			newest[end] = slices.MaxFunc(versions[end], format.Header.Compare)
		}
	}
	return newest, err
}
