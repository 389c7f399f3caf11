package e2e

import (
	"github.com/coldgraph/coldgraph/archival/backup"
	"github.com/coldgraph/coldgraph/scripts/e2e/oracle"
)

// The statistics on archives that were lost, and came back from a backup.
const (
	recoveries                = "recoveries from the newest backup"
	recoveriesFromBeforePurge = "recoveries from the backup before a purge"
	recoveriesFromOlder       = "recoveries from a backup that lacks an erasure and a hold"
)

// The steps of this file do nothing in a round without backups. None of them tells the model of the loss, since the
// archive must come back as it was.

func recoverStep(o *oracleRound) {
	if o.hasBackups {
		o.loseAndRecover(recoveries)
	}
}

// recoverFromBeforePurgeStep must follow a night at once. What the application deletes later would count as purged.
func recoverFromBeforePurgeStep(o *oracleRound) {
	if !o.hasBackups || o.lastPurge == nil {
		return
	}
	gap := o.loseAndRecover(recoveriesFromBeforePurge, o.lastPurge.Backups.BeforePurge).Gap
	if gap == nil || gap.Deleted() != o.lastPurge.Deleted() {
		o.t.Fatalf("night %d: the purge deleted %+v, and the gap is %+v", o.model.Night(), o.lastPurge.Deleted(), gap)
	}
	o.purges[o.model.Night()] = gap.Run.String()
}

// recoverFromOlderStep goes back to a backup from before a removal of a subject and a hold, and must get both again.
func recoverFromOlderStep(o *oracleRound) {
	if !o.hasBackups {
		return
	}
	older := decode[backup.Backup](o.run(exitOK, "backup", "create", "--json"))
	removals := []oracleStep{eraseStep, redactStep}
	removals[o.random.IntN(len(removals))](o)
	earlierHold := o.holdInForce
	if earlierHold == nil {
		holdSubjectStep(o)
	}
	o.loseAndRecover(recoveriesFromOlder, older.Name)
	if earlierHold == nil {
		releaseStep(o)
	}
}

// loseAndRecover deletes all indices, and restores the backup with a name, or else the newest.
func (o *oracleRound) loseAndRecover(statistic string, name ...string) backup.Result {
	o.t.Logf("after night %d: backup restore %v", o.model.Night(), name)
	o.archive.DeleteIndices()
	result := o.restoreBackup(exitOK, name...)
	o.model.Statistics[statistic]++
	o.checkSource("the restore of a backup")
	o.checkArchive()
	o.checkRange(oracle.Range{})
	if o.holdInForce != nil && o.holdInForce.Subject != nil {
		o.requireRefusal(o.holdInForce.Subject.Flags())
	}
	return result
}
