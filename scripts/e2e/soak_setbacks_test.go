package e2e

import (
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// The functions of this file put the archive or the source into an earlier state, from which a step must go on.

// runReleasedNights has the released program begin the archive. Format 1 may hold an edited node as two, so only the
// source is observed until the upgrade.
func (s *soak) runReleasedNights() {
	for range 3 {
		command := pick(s, soakCopy, soakPurge)
		s.logf("the released coldgraph %s", command)
		s.await(s.released().start(s.newStep(command).args...)).expect(exitOK)
		s.observeSource(command)
		if s.hasKeys { // Without a key, format 1 took a node for a deleted one that had had its id and its time.
			s.deleteSome()
		}
		s.editSome()
		s.createSome()
	}
}

// loseArchive deletes all indices. Half the time, the newest backup is then the one from before a purge.
func (s *soak) loseArchive() {
	if s.random.IntN(2) == 0 {
		s.runStep(soakPurge, nil)
		if report := s.lastRun(); report.Deleted() != (runs.EntityCounts{}) {
			s.repository.Delete(report.Backups.AfterRun)
			s.statistics["backups that lack a purge"]++
		}
	}
	s.logf("the archive is lost")
	s.countFault("archive lost")
	s.archive.DeleteIndices()
}

// rewindSource takes a backup of the source, purges and restores, and goes back to the backup. The last purge may be
// killed amid its work. The application waits meanwhile, since what it wrote would be lost by the backup's fault.
func (s *soak) rewindSource() {
	s.runStep(soakPurge, nil) // Only a marker shows that a source went back.
	s.runApplication()
	backup := s.source.Clone()
	locations := map[string]location{}
	for uuid, e := range s.entities {
		locations[uuid] = e.where
	}

	for range 1 + s.random.IntN(3) {
		s.runStep(pick(s, sourceWriters...), nil)
	}
	if s.random.IntN(2) == 0 {
		s.killPurgeAtCommit()
	}

	s.logf("the source goes back to its backup")
	s.countFault("source went back")
	s.source.Stop()
	s.switchSource(backup)
	s.recount = true
	for uuid, where := range locations {
		s.entities[uuid].where = where
	}
}

// killPurgeAtCommit leaves a batch that the source has committed, and for which the archive has no receipt.
func (s *soak) killPurgeAtCommit() {
	intercepted := s.interceptor.arm(testbed.Commit, 1+s.random.IntN(2))
	defer s.interceptor.disarm()
	p := s.start(s.newStep(soakPurge).args...)
	select {
	case decision := <-intercepted:
		s.logf("a purge is killed at a commit")
		p.kill()
		decision <- testbed.LoseAnswer
	case <-p.ended:
	}
}
