package upgrade

import (
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// A step is one time that the source had a version's content under its id, up to the next edit or purge.
type step struct {
	version *version
	run     format.RunID  // that met it
	purge   format.Marker // that ended it, or zero
	// isUnstored says that format 1 stored nothing for it, since version had the same content already.
	isUnstored bool

	// previous is the step that format 1 took it to follow, or nil. followers counts those that follow this one.
	previous  *step
	followers int
	link      link

	// header is what the step is to be stored as.
	header format.Header
}

// A link says how a step stands to the previous one.
type link int

const (
	edited      link = iota // the previous one was not purged
	restored                // a restore, or a purge that put it back, made it of the previous one
	unexplained             // the previous one was purged, and the report of the run is gone
	comeback                // the previous one was purged, and this one took its id
	foundAgain              // a comeback that is equal in content and time under a true key
)

func (s *step) isPurged() bool { return s.purge.Run != 0 }

func (s *step) follow(previous *step, how link) {
	s.previous = previous
	s.link = how
	previous.followers++
}

// unstoredAfter is a comeback of a step's own version, in some run.
func unstoredAfter(previous *step, run format.RunID) *step {
	next := &step{version: previous.version, run: run, isUnstored: true, header: *previous.version.Header}
	next.follow(previous, comeback)
	return next
}

// retrace returns the steps of a lineage. Each comes after the one that it follows.
func (u *upgrader) retrace(versions lineage) (steps []*step) {
	lastUnder := map[format.SourceID]*step{}
	var ofNewest []*step // the steps of the version before the one at hand
	for _, v := range versions {
		next := &step{version: v, run: v.Run, header: *v.Header}
		if len(ofNewest) > 0 {
			next.follow(u.previousOf(v, lastUpTo(ofNewest, v.Run), lastUnder[v.Source]))
		}

		ofNewest = []*step{next}
		for i, batch := range v.purges {
			if i > 0 {
				next = unstoredAfter(next, batch.Run)
				ofNewest = append(ofNewest, next)
			}
			next.purge = batch
		}
		lastUnder[v.Source] = next
		steps = append(steps, ofNewest...)
	}
	return steps
}

// lastUpTo returns the last of the steps that a run could know of, or else the first.
func lastUpTo(steps []*step, run format.RunID) *step {
	last := steps[0]
	for _, s := range steps {
		if s.run <= run {
			last = s
		}
	}
	return last
}

// previousOf says which step a version follows. A restore took the entity's newest one. A copy took the last one under
// the version's id, which is nil in a rebuilt store.
func (u *upgrader) previousOf(v *version, newest, underID *step) (*step, link) {
	report := runs.Lookup(u.reports, v.Run)
	switch {
	case report != nil && newest.isPurged() && u.mayHaveRestored(report, newest.version, v):
		return newest, restored
	case underID == nil || (report != nil && report.Kind() != runs.KindArchive):
		return newest, edited
	case !underID.isPurged():
		return underID, edited
	case report == nil:
		return newest, unexplained
	}
	return underID, comeback
}

// mayHaveRestored is stricter than the report itself, which gives a run that was cut short the benefit of every doubt.
// The open batch is settled by now, so such a run has counted each hidden node that it archived with other content.
func (u *upgrader) mayHaveRestored(report *runs.Report, purged, next *version) bool {
	if report.Kind() != runs.KindArchive {
		return true
	}
	isEqual := next.Digest == purged.Digest && next.Time.Equal(purged.Time)
	hasReason := isEqual || report.NotPutBack[runs.KeyTaken] > 0
	return u.hasMarker && hasReason && report.MayContinue(*purged.Header, *next.Header)
}
