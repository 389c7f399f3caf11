package e2e

import (
	"fmt"
	"strings"

	"github.com/coldgraph/coldgraph/scripts/e2e/oracle"
)

// A closedExport is a closed range, and the timed data that it had when it was read.
type closedExport struct {
	oracle.Graph
	night     int
	timedData string
}

// checkSource requires that the source is as the model has it.
func (o *oracleRound) checkSource(after string) {
	if diff := o.model.Diff(o.model.Source(), oracle.ReadSource(o.source)); diff != "" {
		o.t.Errorf("night %d: after %s, the source differs\n%s", o.model.Night(), after, diff)
	}
}

// monthsBegun counts the months of which something has been due.
func (o *oracleRound) monthsBegun() (months int) {
	for oracle.Months(months, 1).From.Add(oracle.Period / 2).Before(o.model.LastCutoff()) {
		months++
	}
	return months
}

// firstUnexpiredMonth returns a month, or else the first after it that no expiry has reached.
func (o *oracleRound) firstUnexpiredMonth(month int) int {
	for o.model.ReachesExpired(oracle.Months(month, 1)) {
		month++
	}
	return month
}

// checkSomeRanges reads the newest month, the one before it, an older one, and a range of any length.
func (o *oracleRound) checkSomeRanges() {
	months := o.monthsBegun()
	for month := max(0, months-2); month < months; month++ {
		o.checkRange(oracle.Months(month, 1))
	}
	if months > 2 {
		o.checkRange(oracle.Months(o.random.IntN(months-2), 1))
	}
	other := oracle.Months(o.random.IntN(months), 1+o.random.IntN(3))
	if o.random.IntN(4) == 0 {
		other = oracle.Range{}
	}
	other.Neighbors = o.random.IntN(2) == 0
	o.checkRange(other)
}

func (o *oracleRound) checkEveryRange() {
	for month := range o.monthsBegun() {
		o.checkRange(oracle.Months(month, 1))
	}
	o.checkRange(oracle.Range{})
}

// checkRange requires that an export is the model's graph less what is dated outside, with the warnings that it needs.
func (o *oracleRound) checkRange(r oracle.Range) {
	if o.model.ReachesExpired(r) {
		o.checkExpiredRange(r)
		return
	}
	want := o.model.Expect(r)
	got := o.export(r.Flags()...)
	name := fmt.Sprintf("after night %d, export %s", o.model.Night(), strings.Join(r.Flags(), " "))
	if diff := o.model.Diff(want.Graph, got.Graph); diff != "" {
		o.t.Errorf("%s has %s, and the source had %s\n%s", name, got.Size(), want.Size(), diff)
	} else if got.LinksLeftOut != want.LinksLeftOut {
		o.t.Errorf("%s counts %d links as left out, want %d", name, got.LinksLeftOut, want.LinksLeftOut)
	}
	o.model.Statistics["ranges compared"]++

	for _, label := range want.Split {
		if !strings.Contains(got.Warning(splitWarning), label) {
			o.t.Errorf("%s holds one %s as two, and warns only of %q", name, label, got.Warnings)
		}
	}
	if warning := got.Warning(expiredWarning); warning != "" {
		o.t.Errorf("%s has lost nothing, and warns that %s", name, warning)
	}
	if r.IsAll() {
		return
	}
	if warns := got.Warning(partialWarning) != ""; warns == want.Closed {
		o.t.Errorf("%s warns of %q, though closed is %t", name, got.Warnings, want.Closed)
	}
	if want.Closed {
		o.checkUnchanged(name, r, closedExport{got.Graph, o.model.Night(), want.TimedData})
	}
}

// checkUnchanged compares a closed range with its last export, unless the application has changed its timed data since.
func (o *oracleRound) checkUnchanged(name string, r oracle.Range, now closedExport) {
	if earlier, ok := o.closed[r]; ok && earlier.timedData == now.timedData {
		if diff := o.model.Diff(earlier.Graph, now.Graph); diff != "" {
			o.t.Errorf("%s is closed, and not as after night %d\n%s", name, earlier.night, diff)
		}
		o.model.Statistics["closed ranges read again"]++
	}
	o.closed[r] = now
}
