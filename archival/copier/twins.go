package copier

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/holders"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// A twin is a live relationship that is not due, and has the type and the ends of an archived one that is gone.
type twin struct {
	id        int64
	ownTime   time.Time
	content   format.Digest
	occupancy holders.Occupancy
	// isStored says that the holder of its id has its type and ends, and so passes for it.
	isStored bool
	// isNew says that the archive lacked it before this run, which may have stored it as context.
	isNew bool
	// hasParallels says that the source has other twins with its type and ends, matched already or not.
	hasParallels bool
}

// A continuation is a relationship that is gone, and the twin as which it goes on.
type continuation struct {
	version archival.Version
	twin    twin
}

// A matching gives each twin to one relationship at most.
type matching struct {
	twins     map[format.Key][]twin
	unmatched []archival.Version
	matched   []continuation
}

// match lets choose pick a twin for each relationship that has none yet. choose returns an index, or -1.
func (m *matching) match(choose func(archival.Version, []twin) int) {
	m.unmatched = slices.DeleteFunc(m.unmatched, func(version archival.Version) bool {
		twins := m.twins[version.Key]
		i := choose(version, twins)
		if i >= 0 {
			m.matched = append(m.matched, continuation{version: version, twin: twins[i]})
			m.twins[version.Key] = slices.Delete(twins, i, i+1)
		}
		return i >= 0
	})
}

// matchTwins finds out which of some relationships were created again. Their ends must be live.
func (r review) matchTwins(
	ctx context.Context, gone []archival.Version, fates map[format.Entity]fate,
) (*matching, error) {
	twins, err := r.readTwins(ctx, gone, fates)
	if err != nil {
		return nil, err
	}
	m := &matching{twins: twins, unmatched: gone}
	m.match(chooseSuccessor)
	m.match(chooseEqual)
	m.match(chooseInExchange)

	// One with other properties is an edit only if there is, and was, no parallel relationship to mistake it for.
	hasNoTwin := func(version archival.Version) bool { return len(m.twins[version.Key]) == 0 }
	archived, err := r.archivedByKey(ctx, slices.DeleteFunc(slices.Clone(m.unmatched), hasNoTwin))
	if err != nil {
		return nil, err
	}
	m.match(func(version archival.Version, twins []twin) int {
		if len(archived[version.Key]) != 1 {
			return -1
		}
		isEdit := func(t twin) bool { return t.isNew && !t.hasParallels && t.ownTime.Equal(version.Time) }
		return slices.IndexFunc(twins, isEdit)
	})
	return m, nil
}

// chooseSuccessor takes the twin that already continues the version. There is one if a failed review is repeated.
func chooseSuccessor(version archival.Version, twins []twin) int {
	return slices.IndexFunc(twins, func(t twin) bool { return t.occupancy.Holder.Entity == version.Entity })
}

func chooseEqual(version archival.Version, twins []twin) int {
	content := version.Content.Digest()
	return slices.IndexFunc(twins, func(t twin) bool { return t.isNew && t.content == content })
}

// chooseInExchange handles parallel relationships whose ids were mixed up when they were created again. If the equal
// twin has the old id of a different one, the archive takes it for that one. The version then gets any new twin, so
// the range keeps both. Their ids are crossed until they are due again: if the application deletes one of them before
// that, the range loses the other.
func chooseInExchange(version archival.Version, twins []twin) int {
	content := version.Content.Digest()
	passesForAnother := func(t twin) bool { return t.content == content && t.occupancy.Holder.Digest != version.Digest }
	if !slices.ContainsFunc(twins, passesForAnother) {
		return -1
	}
	return slices.IndexFunc(twins, func(t twin) bool { return t.isNew })
}

// readTwins returns the twins of some relationships, by key.
func (r review) readTwins(
	ctx context.Context, gone []archival.Version, fates map[format.Entity]fate,
) (map[format.Key][]twin, error) {
	twins := map[format.Key][]twin{}
	ends := map[[2]int64]bool{}
	for _, version := range gone {
		twins[version.Key] = nil
		ends[[2]int64{fates[version.Start.Entity].id, fates[version.End.Entity].id}] = true
	}

	var ids []int64
	visit := func(live *neo4jdb.Relationship) error {
		key := format.RelationshipKey(live.Type, live.Start.ID, live.End.ID)
		if _, isWanted := twins[key]; isWanted && !live.Due() {
			content, _ := live.Content() // One that cannot be encoded equals no archived one.
			twins[key] = append(twins[key], twin{id: live.ID, ownTime: live.Time.At, content: content.Digest()})
			ids = append(ids, live.ID)
		}
		return nil
	}
	const detail = neo4jdb.WithProperties | neo4jdb.WithEndTimes
	err := r.Selection.RelationshipsBetween(ctx, slices.Collect(maps.Keys(ends)), detail, visit)
	if err != nil || len(ids) == 0 {
		return nil, err
	}

	slices.Sort(ids)
	occupancies, err := r.Writer.occupancies(ctx, format.KindRelationship, ids)
	for key, parallels := range twins {
		for i := range parallels {
			t := &parallels[i]
			t.occupancy = occupancies[t.id]
			holder := t.occupancy.Holder
			t.isStored = holder.Key == key
			t.isNew = !t.isStored || (holder.Context && holder.Run == r.Writer.Run && holder.Revision == 1)
			t.hasParallels = len(parallels) > 1
		}
	}
	return twins, err
}

// archivedByKey returns, for the keys of some relationships, the entities that a range held when the run began.
func (r review) archivedByKey(
	ctx context.Context, relationships []archival.Version,
) (map[format.Key]map[format.Entity]bool, error) {
	archived := map[format.Key]map[format.Entity]bool{}
	return archived, r.eachBetweenSameEnds(ctx, relationships, func(version archival.Version) {
		hadEnded := !version.Ending.IsZero() && version.Ending.Run != r.Writer.Run
		if hadEnded || !version.IsOrWasDue() {
			return
		}
		if archived[version.Key] == nil {
			archived[version.Key] = map[format.Entity]bool{}
		}
		archived[version.Key][version.Entity] = true
	})
}

// eachBetweenSameEnds passes visit every version that joins the ends of one of the relationships, and some others.
func (r review) eachBetweenSameEnds(
	ctx context.Context, relationships []archival.Version, visit func(archival.Version),
) error {
	var starts, ends []format.Entity
	for _, relationship := range relationships {
		starts = append(starts, relationship.Start.Entity)
		ends = append(ends, relationship.End.Entity)
	}
	return r.Writer.Archive.EachRelationshipBetween(ctx, starts, ends, func(page []archival.Version) error {
		for _, version := range page {
			visit(version)
		}
		return nil
	})
}
