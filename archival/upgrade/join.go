package upgrade

import (
	"context"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/identity"
)

// A succession is an unpurged version, and the next under its id, with which format 1 began another entity.
type succession struct{ earlier, later *version }

// join plans a change for each id under which the judge finds two entities to be one.
func (u *upgrader) join(ctx context.Context, w *window, planned *plan) error {
	proven := map[format.SourceID][]succession{}
	for batch := range slices.Chunk(w.successions(), lookUpSize/2) {
		var refs []format.Ref
		for _, s := range batch {
			refs = append(refs, s.earlier.Ref(), s.later.Ref())
		}
		documents, err := u.documentsOf(ctx, w.kind, refs)
		if err != nil {
			return err
		}
		for _, s := range batch {
			verdict, err := u.compare(ctx, documents[s.earlier.Ref()], documents[s.later.Ref()])
			switch {
			case err != nil:
				return err
			case verdict.IsSame():
				proven[s.later.Source] = append(proven[s.later.Source], s)
			case verdict != identity.Stranger:
				planned.undecided++
			}
		}
	}

	// An entity that has had several ids may be in several changes. It takes part in one, and the rest wait a round.
	busy := map[format.Entity]bool{}
	for id, successions := range proven {
		j := joiner{window: w, joined: map[format.Entity]lineage{}, into: map[format.Entity]format.Entity{}}
		for _, s := range successions {
			if !j.add(s) {
				planned.undecided++
			}
		}
		c := j.change(id)
		if len(c.Moves) > 0 && claim(busy, c.entities()) {
			planned.changes = append(planned.changes, c)
		}
	}
	return nil
}

// successions lists those of each id from oldest to newest.
func (w *window) successions() (found []succession) {
	for id, versions := range w.under {
		if id.Store == format.ImportedStore {
			continue // Its ids are never used again.
		}
		for i, later := range versions[1:] {
			earlier := versions[i]
			begins := w.lineages[later.Entity][0] == later
			mayBeSame := w.kind == format.KindNode || earlier.Key == later.Key
			if begins && mayBeSame && !earlier.isPurged() {
				found = append(found, succession{earlier: earlier, later: later})
			}
		}
	}
	return found
}

// compare asks what a copy would ask today. It is in doubt if a document is damaged.
func (u *upgrader) compare(ctx context.Context, earlier, later *format.Document) (identity.Verdict, error) {
	if earlier == nil || later == nil {
		return identity.Doubtful, nil
	}
	// A document does not say which of its ends were due, so any with a time may have been.
	live := &format.Draft{Document: *later, StartDue: !later.Start.Time.IsZero(), EndDue: !later.End.Time.IsZero()}
	return u.judge.Compare(ctx, identity.Archived{Document: earlier}, live)
}

// claim marks entities as busy, unless one of them is already.
func claim(busy map[format.Entity]bool, entities []format.Entity) bool {
	if slices.ContainsFunc(entities, func(entity format.Entity) bool { return busy[entity] }) {
		return false
	}
	for _, entity := range entities {
		busy[entity] = true
	}
	return true
}

// A joiner joins entities under one id.
type joiner struct {
	*window
	joined map[format.Entity]lineage       // by the entity that the others join
	into   map[format.Entity]format.Entity // the entity that each of the others joins
}

// add joins the two entities of a succession, unless their versions together are no history of one entity. That is so
// if one was purged, or restored under another id, and the other goes on.
func (j *joiner) add(s succession) bool {
	first, wasJoined := j.into[s.earlier.Entity]
	if !wasJoined {
		first = s.earlier.Entity
	}
	versions := j.joined[first]
	if versions == nil {
		versions = slices.Clone(j.lineages[first])
	}

	from, _ := slices.BinarySearchFunc(versions, s.earlier, oldestFirst)
	rest := slices.Concat(versions[from:], j.lineages[s.later.Entity])
	slices.SortFunc(rest, oldestFirst)
	for i, next := range rest[1:] {
		previous := rest[i]
		crosses := (previous.Entity == s.later.Entity) != (next.Entity == s.later.Entity)
		if crosses && (previous.isPurged() || previous.Source != next.Source) {
			return false
		}
	}
	j.joined[first] = append(versions[:from], rest...)
	j.into[s.later.Entity] = first
	return true
}

// change gives the joined versions the entity of the first.
func (j *joiner) change(id format.SourceID) change {
	previous := map[*version]*version{}
	for _, versions := range j.joined {
		for i, v := range versions[1:] {
			previous[v] = versions[i]
		}
	}
	revisions := j.renumber(id, previous)

	headers := map[*version]format.Header{}
	for v, revision := range revisions {
		header := *v.Header
		header.Revision = revision
		headers[v] = header
	}
	for _, versions := range j.joined {
		last := *versions[0].Header
		for _, v := range versions[1:] {
			last = following(*v.Header, last, v.Run, max(v.Revision, revisions[v]))
			headers[v] = last
		}
	}

	c := change{Kind: j.kind, joined: int64(len(j.into))}
	for _, v := range slices.SortedFunc(maps.Keys(headers), oldestFirst) {
		if headers[v] != *v.Header {
			c.Moves = append(c.Moves, newMove(v, headers[v]))
		}
	}
	if j.kind == format.KindNode {
		c.Stays = map[format.Entity][]stay{}
		for entity, first := range j.into {
			c.Stays[entity] = []stay{{Entity: first, Store: id.Store, ID: id.ID}}
		}
	}
	return c
}

// renumber returns the revision of each version under an id, such that a joined one is above its previous one.
//
// All that a run wrote under the id is raised together, which keeps its order. It is raised past its own highest
// revision, so that no new name is an old one, and a move that is made again finds nothing to move.
func (j *joiner) renumber(id format.SourceID, previous map[*version]*version) map[*version]int64 {
	revisions := map[*version]int64{}
	versions := j.under[id]
	for len(versions) > 0 {
		count := 1
		for count < len(versions) && versions[count].Run == versions[0].Run {
			count++
		}
		ofRun := versions[:count]
		var raise int64
		for _, v := range ofRun {
			if before := previous[v]; before != nil && before.Run != v.Run {
				if last := max(before.Revision, revisions[before]); v.Revision <= last {
					raise = max(raise, last, ofRun[count-1].Revision)
				}
			}
		}
		for _, v := range ofRun {
			revisions[v] = v.Revision + raise
		}
		versions = versions[count:]
	}
	return revisions
}
