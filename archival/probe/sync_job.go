package probe

import "time"

// An inventory is filled by a job that stamps all that it still finds. There the stamp alone tells what is gone.

// maxRenewalPause is how long ago such a job may have run. After that, a single migration is as likely.
const maxRenewalPause = 30 * day

func isRecent(at time.Time) bool { return time.Since(at).Abs() <= maxRenewalPause }

// isRenewed reports whether most entities got this time in one moment, the latest, and the others have older ones.
func (p *profile) isRenewed(t TimeProperty) bool {
	mayDateChange := t.meaning() == changeTime || t.meaning() == unknownMeaning
	hasTimeOfDay := t.wholeDays < t.Readable
	return mayDateChange && hasTimeOfDay && 2*t.nearNewest() > p.entities && t.hasOlder()
}

// hasOlder reports whether some times lie well before the newest.
func (t TimeProperty) hasOlder() bool { return t.Newest.Sub(t.Oldest) > day }

// A syncJob stamps the whole graph. It is zero if there is none.
type syncJob struct {
	property string
	lastRun  time.Time
}

// findSyncJob looks for a time that was renewed lately on relationships. No application edits most of those at once.
func (s *Survey) findSyncJob() syncJob {
	for _, relType := range groupsWhere(s.Types, (*Group).hasTime) {
		for _, t := range relType.profile.times {
			if relType.profile.isRenewed(t) && isRecent(t.Newest) {
				return syncJob{property: t.Property, lastRun: t.Newest}
			}
		}
	}
	return syncJob{}
}

// renews reports whether the job's last run stamped a fair share of a group, and left some of it out.
func (j syncJob) renews(p *profile, t TimeProperty) bool {
	isOfLastRun := j.lastRun.Sub(t.Newest).Abs() < day
	return t.Property == j.property && isOfLastRun && 10*t.nearNewest() >= p.entities && t.hasOlder()
}
