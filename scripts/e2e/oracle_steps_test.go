package e2e

import (
	"maps"
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/e2e/oracle"
)

// An oracleStep acts, tells the model what must come of it, and checks the outcome. To add one to the long rounds, put
// it in one of the lists.
type oracleStep func(*oracleRound)

var (
	// One of the nightSteps follows each day.
	nightSteps = []oracleStep{copyStep, copyStep, purgeStep, purgeStep, cutLinksStep}
	// One of the occasionalSteps now and then comes before a day, or between it and its night.
	occasionalSteps = []oracleStep{restoreAllStep, restoreMonthStep, restoreRunStep}
	// Each row of the lifecycleSteps is taken once in a round, in its order, and perhaps with nights in between.
	lifecycleSteps = [][]oracleStep{
		{subjectStep}, {subjectStep}, {subjectStep}, {subjectStep},
		{parquetStep}, {parquetStep},
		{eraseStep}, {eraseStep}, {eraseAloneStep}, {eraseTooEarlyStep},
		{redactStep}, {redactStep}, {redactTooEarlyStep},
		{expireStep, expireStep},
		{holdSubjectStep, expireStep, releaseStep},
		{holdRangeStep, expireStep, releaseStep},
		{recoverStep}, {recoverStep}, {recoverFromOlderStep}, {recoverFromOlderStep},
	}
)

// lastingPlaces is how far apart two steps of one row may be, in half nights.
const lastingPlaces = 4

// lifecycleStatistics are those that show that the lifecycleSteps had something to work on.
func lifecycleStatistics(seed uint64) []string {
	required := []string{
		oracle.SubjectExports, oracle.TimedNodesOfSubjects, parquetExports, erasures, redactions, erasuresTooEarly,
		valuesRemoved, expiries, oracle.ExpiredEntities, subjectHolds, rangeHolds, erasuresRefused, heldExports,
	}
	if hasBackups(seed) {
		required = append(required, recoveries, recoveriesFromOlder)
	}
	return required
}

// dayStep lets the application work. Last night's ranges are read amid the day, while Neo4j frees the deleted ids.
func dayStep(o *oracleRound) {
	o.model.BeginDay()
	if o.model.Night() > 0 {
		o.checkSomeRanges()
	}
	o.model.FinishDay()
}

func copyStep(o *oracleRound) {
	o.configure(o.model.Settings(false))
	report := decode[runs.Report](o.run(exitOK, "archive", "--json"))
	o.lastPurge = nil
	o.model.Copied()
	o.checkPassedOver(report)
	o.checkSource("the copy")
}

func purgeStep(o *oracleRound) { o.purgeAndCheck(false) }

func cutLinksStep(o *oracleRound) { o.purgeAndCheck(true) }

func (o *oracleRound) purgeAndCheck(cutLinks bool) {
	o.configure(o.model.Settings(cutLinks))
	o.model.Copied()
	copiedBefore := o.model.Statistics[oracle.CopiedToPurge]
	o.model.Purged(cutLinks)
	if o.hasBackups && o.model.Statistics[oracle.CopiedToPurge] > copiedBefore {
		o.purgeInTwoRuns()
	} else {
		report := o.purge()
		o.lastPurge = &report
		o.purges[o.model.Night()] = report.Run.String()
	}
	o.checkSource("the purge")
}

// purgeInTwoRuns purges what had expired. The first run copies that after its backup, and so must leave it.
func (o *oracleRound) purgeInTwoRuns() {
	first := o.start("archive", "--delete", "--yes", "--json")
	first.wait()
	first.says(string(runs.KeptNotBackedUp))
	o.purge()
	o.lastPurge = nil
	o.model.Statistics["purges that took two runs"]++
}

func restoreAllStep(o *oracleRound) { o.restoreRange(oracle.Range{}) }

func restoreMonthStep(o *oracleRound) {
	o.restoreRange(oracle.Months(o.random.IntN(o.monthsBegun()), 1))
}

func (o *oracleRound) restoreRange(r oracle.Range) {
	o.restoreAndCheck(o.model.RestoreRange(r), r.Flags()...)
}

func restoreRunStep(o *oracleRound) {
	if len(o.purges) == 0 {
		return
	}
	night := slices.Max(slices.Collect(maps.Keys(o.purges)))
	o.restoreAndCheck(o.model.RestoreNight(night), "--run", o.purges[night])
	delete(o.purges, night)
}

func (o *oracleRound) restoreAndCheck(want oracle.Restore, flags ...string) {
	command := "restore " + strings.Join(flags, " ")
	p := o.start(append([]string{"restore", "--yes", "--json", "--hold", "0"}, flags...)...)
	code := p.wait()
	o.checkSource(command)
	if code == exitUsage && want == (oracle.Restore{}) && o.model.Statistics[valuesRemoved] > 0 {
		return // Nothing is left of what it names.
	}
	report := decode[runs.RestoreReport](p)
	got := oracle.Restore{
		Nodes:         int(report.Nodes.Restored),
		Relationships: int(report.Relationships.Restored),
		Conflicts:     int(report.Nodes.Conflicts + report.Relationships.Conflicts),
	}
	wantCode := exitOK
	if want.Conflicts > 0 {
		wantCode = exitIncomplete
	}
	if got != want || code != wantCode {
		o.t.Errorf("night %d, %s: %+v and exit %d, want %+v and exit %d\n%s",
			o.model.Night(), command, got, code, want, wantCode, p.printed())
	}
	if !o.t.Failed() {
		o.model.LearnIDs()
	}
}
