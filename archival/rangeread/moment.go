package rangeread

import (
	"fmt"
	"math"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// A moment says as of when a range shows what is not due in it. It follows from the reports of the runs alone.
type moment struct {
	archival.ContextMoment
	// predatesContext says that the range was archived before any run had stored the whole context. It then keeps the
	// neighbours that it had, and takes only the rest from the first run that has since.
	predatesContext bool
	// newRule is the first later run with a rule that the moment's run lacked, if there is one.
	newRule format.RunID
}

// momentOf takes all reports, oldest first, of which so many are filed.
func momentOf(query Query, reports []runs.Report, filed int) moment {
	var m moment
	if began := slices.IndexFunc(reports, query.isReachedBy); began >= 0 {
		m.Began = reports[began].Run
	}

	// Until the range is closed, the latest run stands in.
	known := len(reports)
	if closing := slices.IndexFunc(reports[:filed], query.isClosedBy); closing >= 0 {
		known = closing + 1
	}
	// A run with nothing due skips the context, so the last one that stored it counts.
	for i, report := range slices.Backward(reports[:known]) {
		if report.WholeContext {
			m.Run = report.Run
			m.newRule = firstWithNewRule(report.Basis.Rules, reports[i:])
			return m
		}
	}

	m.predatesContext = slices.ContainsFunc(reports[:known], func(report runs.Report) bool { return report.Due() > 0 })
	if first := slices.IndexFunc(reports, func(report runs.Report) bool { return report.WholeContext }); first >= 0 {
		m.Run = reports[first].Run
	}
	return m
}

// firstWithNewRule returns the first run that has a rule for a label or a type that some rules lack, or else 0.
func firstWithNewRule(rules []runs.RuleBasis, reports []runs.Report) format.RunID {
	isNew := func(rule runs.RuleBasis) bool {
		return !slices.ContainsFunc(rules, func(old runs.RuleBasis) bool { return nameOf(old) == nameOf(rule) })
	}
	for _, report := range reports {
		if slices.ContainsFunc(report.Basis.Rules, isNew) {
			return report.Run
		}
	}
	return 0
}

// isDueByItsRules reports whether a version was archived as due before any rule was added to those of the moment.
func (m moment) isDueByItsRules(version format.Header) bool {
	return version.IsDue() && (m.newRule == 0 || version.Run < m.newRule)
}

// isReachedBy reports whether a run had a cutoff past the start of the range.
func (q Query) isReachedBy(report runs.Report) bool {
	return len(report.Basis.Rules) > 0 && (q.All || report.Cutoff.After(q.From))
}

// isClosedBy reports whether a run copied all that the range holds, by each of its rules.
func (q Query) isClosedBy(report runs.Report) bool {
	fallsShort := func(rule runs.RuleBasis) bool { return rule.Cutoff.Before(q.To) }
	return !q.All && report.HasCopied() && len(report.Basis.Only) == 0 &&
		!slices.ContainsFunc(report.Basis.Rules, fallsShort)
}

// neighboursAsOf is the last run whose versions the range shows of the neighbours that are not in its context.
func (m moment) neighboursAsOf() format.RunID {
	switch {
	case m.Run == 0:
		return math.MaxInt64
	case m.predatesContext:
		return m.Run - 1
	}
	return m.Run
}

// contextVersion returns the version of a node that the moment's context holds, or the zero Header.
func (m moment) contextVersion(versions []format.Header) format.Header {
	for _, holds := range [...]func(format.Header) bool{m.Saw, m.Remembers} {
		if i := slices.IndexFunc(versions, holds); i >= 0 {
			return versions[i]
		}
	}
	return format.Header{}
}

// warnings says what the range lacks of a whole context.
func (m moment) warnings() []string {
	switch {
	case !m.predatesContext:
		return nil
	case m.Run == 0:
		return []string{"no run has stored the whole context yet, so the range has only the nodes " +
			"that its data touches; the next `coldgraph archive` with anything due stores it"}
	}
	return []string{fmt.Sprintf("the range was archived without its whole context: it keeps the neighbours "+
		"that it had, and takes the rest of the context from the later run %s", m.Run)}
}
