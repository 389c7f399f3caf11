package oracle

import (
	"fmt"
	"slices"
	"time"
)

// A run is what the model remembers of one night's `coldgraph archive`.
type run struct {
	earliestCutoff, latestCutoff time.Time
	saw                          view
}

func (m *Model) lastRun() run { return m.runs[len(m.runs)-1] }

// Night is the number of the last run, from 1.
func (m *Model) Night() int { return len(m.runs) }

// LastCutoff is the latest cutoff of the last run.
func (m *Model) LastCutoff() time.Time { return m.lastRun().latestCutoff }

// Copied tells the model that tonight's run has seen the source.
func (m *Model) Copied() {
	m.joinRecreated()
	saw := m.look()
	saw.markContext(m.labelSets)
	passed := m.passedOver(saw)
	m.runs = append(m.runs, run{m.earliestCutoff(), m.cutoff, saw})
	clear(m.edited)
	for _, e := range m.entities {
		switch now := saw[e]; {
		case now != nil && now.due:
			if e.archived == nil || e.withdrawn {
				m.note(e, "copied as due")
			}
			if !e.isArchived() {
				e.firstArchived = len(m.runs) - 1
			}
			e.archived = now
			e.expired = passed[e]
			e.parted = false
			e.withdrawn = false
		case e.archived != nil && e.fate != purged && !e.parted:
			m.noticeParting(e, saw)
		}
	}
}

// joinRecreated revives an archived relationship that was deleted and made again with the same time of its own, if
// neither end is due.
func (m *Model) joinRecreated() {
	saw := m.look()
	saw.markContext(m.labelSets)
	isLiveAndNotDue := func(node *entity) bool { return saw[node] != nil && !saw[node].due }
	for _, gone := range m.where(func(e *entity) bool { return !e.isNode() && e.fate == deleted && e.isArchived() }) {
		wasOnADueNode := gone.start.archived != nil || gone.end.archived != nil
		if gone.parted || !wasOnADueNode || !isLiveAndNotDue(gone.start) || !isLiveAndNotDue(gone.end) {
			continue
		}
		twins := slices.DeleteFunc(m.links(gone.start, gone.names[0]), func(r *entity) bool {
			isNew := len(m.versions(r)) == 0 && !saw[r].due && !saw[r].context
			isSameEvent := isNew && saw[r].time.Equal(gone.archived.time)
			return !isSameEvent || r.start != gone.start || r.end != gone.end
		})
		if len(twins) == 0 {
			continue
		}
		twin := twins[0]
		twin.fate = deleted
		gone.fate = live
		gone.id = twin.id
		gone.content = twin.content
		gone.contents = append(gone.contents, twin.contents...)
		m.occupants[sourceID{false, twin.id}] = gone
		m.note(gone, "goes on as #%d, with id %d", twin.serial, twin.id)
		m.Statistics["relationships made again on nodes that are no longer due"]++
	}
}

// noticeParting finds out whether an archived entity was taken from nodes that lived on. If it went with them, it is
// history, and stays in its range.
func (m *Model) noticeParting(e *entity, saw view) {
	owner := e.archived.owner
	switch {
	case !e.isNode() && e.fate == deleted:
		e.parted = true
		// A node's serial is lower than those of its relationships, so its own parting has been noticed.
		takenWithAnEnd := slices.ContainsFunc(e.ends(), func(end *entity) bool {
			return end.fate == deleted && end.withdrawn
		})
		wasOnADueNode := e.start.archived != nil || e.end.archived != nil
		e.withdrawn = takenWithAnEnd || m.wasRelinked(e) || (wasOnADueNode && saw[e.start] != nil && saw[e.end] != nil)
	case owner != nil && e.archived.ownedBy.fate == deleted:
		e.parted = true
		// Once the link to its owner is erased, nothing says whose it was.
		e.withdrawn = saw[owner] != nil && e.archived.ownedBy.archived != nil
	}
	if e.withdrawn {
		m.note(e, "found taken from a node that lived on")
	}
}

// wasRelinked reports whether a due node that lived on has got, in place of a deleted relationship, a due one that
// tonight's run is the first to archive. That is how an application merges duplicates.
func (m *Model) wasRelinked(gone *entity) bool {
	saw := m.lastRun().saw
	wasEverDue := func(node *entity) bool { return node.archived != nil || saw[node].due }
	return slices.ContainsFunc(m.all(gone.names[0]), func(r *entity) bool {
		sharesADueEnd := (r.start == gone.start && wasEverDue(r.start)) || (r.end == gone.end && wasEverDue(r.end))
		firstStored := slices.IndexFunc(m.runs, func(run run) bool {
			return run.saw[r] != nil && (run.saw[r].due || run.saw[r].context)
		})
		return sharesADueEnd && saw[r].due && firstStored == len(m.runs)-1
	})
}

// Purged tells the model that tonight's run has also deleted. It deletes what is due, but unless links are cut, a node
// stays while it or one of its dependents is linked to something that has a time and is not due.
func (m *Model) Purged(cutLinks bool) {
	saw := m.lastRun().saw
	groupOf := func(node *entity) *entity {
		if owner := saw[node].owner; owner != nil {
			return owner
		}
		return node
	}
	isNewer := func(node *entity) bool { return saw[node].isTimed() && !saw[node].due }
	kept := map[*entity]bool{}
	for _, r := range slices.DeleteFunc(m.live(), (*entity).isNode) {
		hasNewerTime := saw[r].isTimed() && !m.isDueByOwnTime(r)
		if !cutLinks && (hasNewerTime || slices.ContainsFunc(r.ends(), isNewer)) {
			kept[groupOf(r.start)] = true
			kept[groupOf(r.end)] = true
		}
	}
	goes := func(node *entity) bool { return saw[node].due && !kept[groupOf(node)] }
	for _, e := range m.live() {
		if (e.isNode() && goes(e)) || (!e.isNode() && (m.isDueByOwnTime(e) || goes(e.start) || goes(e.end))) {
			for _, copied := range append(e.ends(), e) {
				m.copyToPurge(copied)
			}
			e.fate = purged
			e.purgedOn = m.night
			m.note(e, "purged")
			m.Statistics["entities purged"]++
		}
	}
}

// Source is the graph that the source must hold.
func (m *Model) Source() Graph {
	b := newBuilder()
	for _, e := range m.live() {
		b.add(e, e.content)
	}
	return b.Graph
}

// unknownID is the id of a restored entity until LearnIDs has found it.
const unknownID = -1

// A Restore is what `coldgraph restore` is bound to do.
type Restore struct {
	Nodes, Relationships int
	// Conflicts counts the relationships that stay purged, because the application has deleted one of their ends.
	Conflicts int
}

// RestoreRange tells the model that what was purged of a range is about to be restored.
func (m *Model) RestoreRange(r Range) Restore {
	return m.restore(func(e *entity) bool {
		return r.selects(e) || (!e.isNode() && slices.ContainsFunc(e.ends(), r.selects))
	})
}

// RestoreNight tells the model that what one night's run purged is about to be restored.
func (m *Model) RestoreNight(night int) Restore {
	return m.restore(func(e *entity) bool { return e.purgedOn == night })
}

func (m *Model) restore(isChosen func(*entity) bool) (restore Restore) {
	// The earlier cart of a user who has come back would break the constraint.
	m.source.Run("DROP CONSTRAINT cart_user IF EXISTS")
	bringBack := func(e *entity, count *int) {
		if e.fate == purged {
			e.fate = live
			e.id = unknownID
			m.Statistics["entities restored"]++
			*count++
		}
	}
	for _, e := range m.where(func(e *entity) bool { return e.fate == purged && !e.expired && isChosen(e) }) {
		switch {
		case e.isNode():
			bringBack(e, &restore.Nodes)
		case e.start.fate == deleted || e.end.fate == deleted:
			restore.Conflicts++
		default:
			bringBack(e, &restore.Relationships)
			bringBack(e.start, &restore.Nodes)
			bringBack(e.end, &restore.Nodes)
		}
	}
	return restore
}

// LearnIDs finds the ids that a restore has given, by the place of each entity in the graph. The source must be as the
// model has it.
func (m *Model) LearnIDs() {
	want := m.Source()
	got := ReadSource(m.source)
	hashes := hashesOf(want, got, hashDepth)
	// Equal entities in equal places are interchangeable, but for those that never left the source.
	stayed := map[sourceID]bool{}
	for _, e := range want.elements() {
		e.id = e.entity.id
		stayed[e.sourceID()] = true
	}
	key := func(e *element) string {
		if e.id != unknownID && stayed[e.sourceID()] {
			return fmt.Sprint(hashes[e], e.id)
		}
		if e.start != nil {
			return fmt.Sprint(hashes[e], e.start.id, e.end.id)
		}
		return hashes[e]
	}
	// Nodes come first, since a relationship is found by the ids of its ends.
	for _, elements := range [][2][]*element{{want.nodes, got.nodes}, {want.relationships, got.relationships}} {
		p := pair(elements[0], elements[1], key)
		if !p.isComplete() {
			m.t.Fatalf("night %d: live entities have other ids\n%s", m.night, m.list("Moved", p.missing))
		}
		for e, partner := range p.partners {
			if e.id == unknownID {
				e.id = partner.id
				e.entity.id = partner.id
				m.occupants[e.sourceID()] = e.entity
				m.note(e.entity, "restored with id %d", e.id)
			}
		}
	}
}

func (e *element) sourceID() sourceID { return sourceID{e.start == nil, e.id} }
