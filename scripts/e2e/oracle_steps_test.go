package e2e

import (
	"maps"
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/e2e/oracle"
)

// An oracleStep acts, tells the model what must come of it, and checks the outcome. To add one to the long rounds, put
// it in one of the two lists.
type oracleStep func(*oracleRound)

var (
	// One of the nightSteps follows each day.
	nightSteps = []oracleStep{copyStep, copyStep, purgeStep, purgeStep, cutLinksStep}
	// One of the occasionalSteps now and then comes before a day, or between it and its night.
	occasionalSteps = []oracleStep{restoreAllStep, restoreMonthStep, restoreRunStep}
)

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
	o.run(exitOK, "archive")
	o.model.Copied()
	o.checkSource("the copy")
}

func purgeStep(o *oracleRound) { o.purgeAndCheck(false) }

func cutLinksStep(o *oracleRound) { o.purgeAndCheck(true) }

func (o *oracleRound) purgeAndCheck(cutLinks bool) {
	o.configure(o.model.Settings(cutLinks))
	report := o.purge()
	o.model.Copied()
	o.model.Purged(cutLinks)
	o.purges[o.model.Night()] = report.Run.String()
	o.checkSource("the purge")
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
