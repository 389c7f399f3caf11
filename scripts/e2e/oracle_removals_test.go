package e2e

import (
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/archival/lifecycle"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/e2e/oracle"
)

// The statistics on erasures and expiries.
const (
	erasures         = "erasures"
	redactions       = "redactions"
	erasuresTooEarly = "erasures of what the source still had"
	expiries         = "expiries"
	valuesRemoved    = "unique values that a removal has taken"
)

// expiredWarning is a phrase of the warning of a range that reaches before an expiry.
const expiredWarning = "has expired"

func eraseStep(o *oracleRound) { o.eraseAndCheck(o.model.PlanErasure(o.anySubject()), true) }

func eraseAloneStep(o *oracleRound) {
	o.eraseAndCheck(o.model.PlanErasure(o.anySubject().Alone()), true)
}

// eraseTooEarlyStep erases what the application has not removed from the source.
func eraseTooEarlyStep(o *oracleRound) {
	o.eraseAndCheck(o.chooseErasure(o.model.PlanErasure, o.model.SourceHas), false)
}

func redactStep(o *oracleRound) {
	hasData := func(e oracle.Erasure) bool { return len(e.Redact) > 0 }
	o.eraseAndCheck(o.chooseErasure(o.model.PlanRedaction, hasData), true)
}

func redactTooEarlyStep(o *oracleRound) {
	hasLiveData := func(e oracle.Erasure) bool { return len(e.Redact) > 0 && o.model.SourceHas(e) }
	o.eraseAndCheck(o.chooseErasure(o.model.PlanRedaction, hasLiveData), false)
}

func (o *oracleRound) anySubject() oracle.Subject {
	labels := []string{"Customer", "Customer", "Customer", "Order", "Sensor"}
	return o.model.ChooseSubject(labels[o.random.IntN(len(labels))])
}

func (o *oracleRound) chooseErasure(
	plan func(oracle.Subject) oracle.Erasure, suits func(oracle.Erasure) bool,
) oracle.Erasure {
	for range 100 {
		if erasure := plan(o.anySubject()); suits(erasure) {
			return erasure
		}
	}
	o.t.Fatalf("night %d: no subject suits the step", o.model.Night())
	return oracle.Erasure{}
}

// erasureFlags follows the advice to leave out a step, which comes for a customer who has only been paid.
func (o *oracleRound) erasureFlags(erasure oracle.Erasure) []string {
	flags := erasure.Flags()
	if len(erasure.Redact) > 0 {
		flags = append(flags, "--redact", strings.Join(erasure.Redact, ","))
	}
	if path := slices.Index(flags, "-OWNS->-PAID->"); path >= 0 {
		dryRun := o.start(append(eraseCommand(flags...), "--dry-run")...)
		if dryRun.wait() == exitUsage && strings.Contains(dryRun.printed(), "leave the step out") {
			flags[path] = "-OWNS->"
		}
	}
	return flags
}

// eraseAndCheck first sees to a hold that is in the way. If forget is set, the application removes the data first.
func (o *oracleRound) eraseAndCheck(erasure oracle.Erasure, forget bool) {
	flags := o.erasureFlags(erasure)
	o.liftHoldFor(erasure, flags)
	if forget {
		o.model.Forget(erasure)
	}
	code := exitOK
	if o.model.SourceHas(erasure) {
		code = exitIncomplete
		o.model.Statistics[erasuresTooEarly]++
	}
	if len(erasure.Redact) > 0 {
		o.model.Statistics[redactions]++
	} else {
		o.model.Statistics[erasures]++
	}
	o.t.Logf("after night %d: erase %s", o.model.Night(), strings.Join(flags, " "))
	o.erase(code, flags...)
	o.checkRemoval(func() { o.model.Erased(erasure) })
	o.checkRange(oracle.Range{})
}

// expireStep expires before one of the last three months, so that the application still changes data on both sides.
func expireStep(o *oracleRound) {
	month := max(1, o.monthsBegun()-1-o.random.IntN(3))
	if o.holdInForce != nil && o.holdInForce.Subject == nil {
		month = o.monthsBegun() - 1 // The hold is of no use unless the expiry reaches its range.
	}
	remaining := oracle.Months(o.firstUnexpiredMonth(month), 1)
	before := remaining.From.Format("2006-01-02")
	o.t.Logf("after night %d: expire --before %s", o.model.Night(), before)
	var record lifecycle.Record
	o.keepingHeldExport(func() { record = o.expire("--before", before) })
	o.model.Statistics[expiries]++
	o.checkRemoval(func() { o.model.Expired(remaining.From, o.holdInForce, record.Documents > 0) })

	remaining.Neighbors = true
	o.checkRange(remaining)
	o.checkRange(oracle.Range{})
}

// checkRemoval tells the model of a removal, and requires that the archive is sound and has lost just that.
func (o *oracleRound) checkRemoval(tellModel func()) {
	removedBefore := len(o.model.RemovedValues())
	tellModel()
	o.model.Statistics[valuesRemoved] += len(o.model.RemovedValues()) - removedBefore
	clear(o.closed)
	o.checkArchive()
}

// checkArchive requires that the archive is sound, has nothing that was removed, and gives the model's ranges.
func (o *oracleRound) checkArchive() {
	o.run(exitOK, "verify")
	o.checkNoTraces()
	o.checkSomeRanges()
}

// checkNoTraces requires that no document of any index has a unique value that was removed.
func (o *oracleRound) checkNoTraces() {
	removed := o.model.RemovedValues()
	documents := o.storedText(o.archive.Prefix + "-*")
	for _, value := range slices.Compact(slices.Sorted(slices.Values(oracle.ValuesIn(documents)))) {
		if _, isRemoved := slices.BinarySearch(removed, value); isRemoved {
			o.t.Errorf("after night %d, the archive still has %s, of\n%s",
				o.model.Night(), value, o.model.StoryOf(value))
		}
	}
}

// checkExpiredRange requires a range's warning, and its timed data. An export may refuse one that has none.
func (o *oracleRound) checkExpiredRange(r oracle.Range) {
	dir := o.t.TempDir()
	export := o.start(append([]string{"export", "--out", dir}, r.Flags()...)...)
	o.model.Statistics["ranges compared that reach before an expiry"]++
	if export.wait() == exitUsage && !o.model.HasTimedData(r) {
		return
	}
	export.expect(exitOK).says(expiredWarning)
	if diff := o.model.ExpiredRangeDiff(r, oracle.ReadExport(o.t, dir).Graph); diff != "" {
		o.t.Errorf("after night %d, export %s differs\n%s", o.model.Night(), strings.Join(r.Flags(), " "), diff)
	}
}

// checkPassedOver requires that a copy counts as expired what it has left out. It also counts the old data that the
// archive has all the same, so the model's numbers are the least.
func (o *oracleRound) checkPassedOver(report runs.Report) {
	nodes, relationships := o.model.LastPassedOver()
	if report.Nodes.Expired < nodes || report.Relationships.Expired < relationships {
		o.t.Errorf("night %d: the copy counts %d nodes and %d relationships as expired, want %d and %d at least",
			o.model.Night(), report.Nodes.Expired, report.Relationships.Expired, nodes, relationships)
	}
}
