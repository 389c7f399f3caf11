package oracle

import (
	"slices"
	"time"
)

// The statistics on expiry.
const (
	ExpiredEntities = "entities expired"
	CopiedToPurge   = "old entities that a purge has copied again"
)

// ReachesExpired reports whether a range begins before the date of the last expiry. Only its timed data is then known
// exactly.
func (m *Model) ReachesExpired(r Range) bool { return r.From.Before(m.expiredBefore) }

func (m *Model) isOld(s *sighting) bool { return s.isTimed() && s.time.Before(m.expiredBefore) }

// Expired tells the model that the archive has expired before a date that a run has passed. The hold may be nil.
// An expiry that has found nothing to remove leaves no mark, so ranges need not warn, and copies go on as before.
func (m *Model) Expired(before time.Time, hold *Hold, leftAMark bool) {
	held := m.coverOf(hold)
	if !leftAMark {
		defer func(earlier time.Time) { m.expiredBefore = earlier }(m.expiredBefore)
	}
	m.expiredBefore = before
	first := m.firstRunPast(before)

	old := map[*entity]bool{}
	for _, node := range m.where(func(e *entity) bool { return e.isNode() && e.isArchived() && m.isOld(e.archived) }) {
		if held.entities[node] {
			m.Statistics["old entities that a hold has spared"]++
		} else {
			old[node] = true
		}
	}
	for _, r := range m.where(func(e *entity) bool { return !e.isNode() && e.isArchived() && !held.entities[e] }) {
		if m.linkExpires(r, old, first) {
			m.expire(r)
		}
	}
	ends := m.archivedEnds()
	for _, node := range m.where(func(e *entity) bool { return old[e] }) {
		if !ends[node] || m.isContextSince(node, first) {
			m.expire(node)
		}
	}
	m.expireSightings(first, held, ends)
}

// linkExpires goes by a relationship's own time, or else by its ends. It stays for a timed end that remains, if later
// ranges know the other end as context, or by a later time.
func (m *Model) linkExpires(r *entity, old map[*entity]bool, first int) bool {
	if r.archived.isTimed() {
		return m.isOld(r.archived)
	}
	staysFor := func(remaining, other *entity) bool {
		_, last := m.lastSighting(other, len(m.runs)-1)
		livesOn := (last.isTimed() && !m.isOld(last)) || m.isContextSince(other, first)
		return !old[remaining] && m.wasEverTimed(remaining) && livesOn
	}
	return (old[r.start] || old[r.end]) && !staysFor(r.start, r.end) && !staysFor(r.end, r.start)
}

// isContextSince reports whether the archive has an entity as context of the run with the index first, or a later one.
func (m *Model) isContextSince(e *entity, first int) bool {
	return slices.ContainsFunc(m.runs[first:], func(run run) bool { return run.saw[e].isKeptContext() })
}

func (m *Model) expire(e *entity) {
	e.expired = true
	m.note(e, "expired")
	m.Statistics[ExpiredEntities]++
}

// archivedEnds returns the nodes on which a due relationship of the archive ends.
func (m *Model) archivedEnds() map[*entity]bool {
	ends := map[*entity]bool{}
	for _, r := range m.where(func(e *entity) bool { return !e.isNode() && e.isArchived() }) {
		ends[r.start] = true
		ends[r.end] = true
	}
	return ends
}

// expireSightings marks the old sightings of expired entities, and the context from before the run with the index
// first. A node that a remaining relationship ends on needs some version, so it keeps all if it has no later one.
func (m *Model) expireSightings(first int, held cover, ends map[*entity]bool) {
	for i, run := range m.runs {
		isHeld := i >= held.firstRun && i <= held.lastRun
		for e, s := range run.saw {
			switch {
			case held.entities[e] || held.ends[e]:
			case s.context:
				s.expired = s.expired || (i < first && !isHeld && (!ends[e] || m.isContextSince(e, first)))
			case e.expired && m.isOld(s) && !ends[e]:
				s.expired = true
			}
		}
	}
}

// passedOver returns the due entities that tonight's copy does not store, because they are dated before the expiry. It
// still keeps up to date what the archive has, and stores the ends of each relationship that it stores.
func (m *Model) passedOver(saw view) map[*entity]bool {
	if m.expiredBefore.IsZero() {
		return nil
	}
	isOldAndDue := func(e *entity) bool { return saw[e].due && m.isOld(saw[e]) }
	ends := m.archivedEnds()
	passed := map[*entity]bool{}
	for _, e := range m.live() {
		isOld := isOldAndDue(e)
		if !e.isNode() && !saw[e].isTimed() {
			isOld = slices.ContainsFunc(e.ends(), isOldAndDue)
		}
		if isOld && !ends[e] && len(m.versions(e)) == 0 {
			passed[e] = true
		} else if !e.isNode() && saw[e].due {
			delete(passed, e.start)
			delete(passed, e.end)
		}
	}
	m.Statistics["old entities that a copy has passed over"] += len(passed)
	return passed
}

// LastPassedOver counts the due nodes and relationships of the source that the archive lacks for their age.
func (m *Model) LastPassedOver() (nodes, relationships int64) {
	for e, s := range m.lastRun().saw {
		switch {
		case !s.due || !e.expired:
		case e.isNode():
			nodes++
		default:
			relationships++
		}
	}
	return nodes, relationships
}

// copyToPurge stores what the copy has passed over, since nothing is deleted without a copy.
func (m *Model) copyToPurge(e *entity) {
	if s := m.lastRun().saw[e]; s != nil && s.due && e.expired {
		e.expired = false
		e.firstArchived = len(m.runs) - 1
		m.note(e, "copied again, to be purged")
		m.Statistics[CopiedToPurge]++
	}
}

// ExpiredRangeDiff says what is wrong with a range that reaches before the expiry. It must have exactly the nodes and
// relationships that are in it by their time, and the due relationships of those nodes. Beyond these it may have only
// the context and the ends that it would have had, in any version.
func (m *Model) ExpiredRangeDiff(r Range, got Graph) string {
	want := m.Expect(r)
	isTimedData := func(e *element) bool {
		isSelected := func(end *element) bool { return end != nil && r.selects(end.entity) }
		isDueLink := e.entity.isArchived() && !e.entity.withdrawn && (isSelected(e.start) || isSelected(e.end))
		return isSelected(e) || isDueLink
	}
	required := slices.DeleteFunc(want.elements(), func(e *element) bool { return !isTimedData(e) })
	missing := pair(required, got.elements(), (*element).outline).missing
	isOtherVersion := func(e *element) bool {
		return slices.ContainsFunc(want.nodes, func(node *element) bool {
			return !isTimedData(node) && node.entity.resembles(e)
		})
	}
	surplus := pair(want.elements(), got.elements(), (*element).outline).surplus
	return m.list("Missing", missing) + m.list("Surplus", slices.DeleteFunc(surplus, isOtherVersion))
}

// HasTimedData reports whether anything is in a range by its time.
func (m *Model) HasTimedData(r Range) bool { return slices.ContainsFunc(m.entities, r.selects) }
