package e2e

import (
	"strings"

	"github.com/coldgraph/coldgraph/scripts/e2e/oracle"
)

// The statistics on legal holds.
const (
	subjectHolds    = "holds on a subject"
	rangeHolds      = "holds on a range"
	erasuresRefused = "erasures that a hold has refused"
	heldExports     = "held exports compared across an expiry"
)

// oracleHold is the name of each hold, since a round has one at a time.
const oracleHold = "the-case"

func holdSubjectStep(o *oracleRound) {
	subject := o.anySubject()
	o.addHold(oracle.Hold{Subject: &subject})
	o.model.Statistics[subjectHolds]++
}

// holdRangeStep holds one of the last months that have not expired, so that the next expiry meets it.
func holdRangeStep(o *oracleRound) {
	month := o.firstUnexpiredMonth(max(0, o.monthsBegun()-2-o.random.IntN(2)))
	o.addHold(oracle.Hold{Range: oracle.Months(month, 1)})
	o.model.Statistics[rangeHolds]++
}

func (o *oracleRound) addHold(hold oracle.Hold) {
	releaseStep(o)
	o.t.Logf("after night %d: hold %s", o.model.Night(), strings.Join(hold.Flags(), " "))
	o.hold(oracleHold, hold.Flags()...)
	o.holdInForce = &hold
	o.requireRefusal(o.model.SubjectUnder(hold).Flags())
}

func releaseStep(o *oracleRound) {
	if o.holdInForce != nil {
		o.run(exitOK, "legal-hold", "release", oracleHold)
		o.holdInForce = nil
	}
}

func (o *oracleRound) requireRefusal(flags []string) {
	o.run(exitRefused, eraseCommand(flags...)...).says(oracleHold)
	o.model.Statistics[erasuresRefused]++
}

// liftHoldFor releases a hold on a subject once it has refused an erasure, and leaves one that must not refuse it. A
// hold on a range covers nearly all of the context, and is always released.
func (o *oracleRound) liftHoldFor(erasure oracle.Erasure, flags []string) {
	switch {
	case o.holdInForce == nil:
	case o.holdInForce.Subject == nil:
		releaseStep(o)
	case o.model.Forbids(*o.holdInForce, erasure):
		o.requireRefusal(flags)
		releaseStep(o)
	}
}

// keepingHeldExport requires that an expiry leaves the export of what is held as it was.
func (o *oracleRound) keepingHeldExport(expire func()) {
	if o.holdInForce == nil {
		expire()
		return
	}
	before := o.export(o.holdInForce.Flags()...)
	expire()
	if diff := o.model.Diff(before.Graph, o.export(o.holdInForce.Flags()...).Graph); diff != "" {
		o.t.Errorf("after night %d, an expiry has changed the held %v\n%s",
			o.model.Night(), o.holdInForce.Flags(), diff)
	}
	o.model.Statistics[heldExports]++
}
