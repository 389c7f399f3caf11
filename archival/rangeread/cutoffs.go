package rangeread

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/internal/words"
)

// A ruleName stands for all rules of one label, or of one type.
type ruleName struct{ label, typeName string }

func nameOf(rule runs.RuleBasis) ruleName { return ruleName{label: rule.Label, typeName: rule.Type} }

func (n ruleName) String() string {
	switch {
	case n.label == config.AnyLabel:
		return "any label"
	case n.typeName == config.AnyLabel:
		return "any type"
	}
	return cmp.Or(n.label, n.typeName)
}

// cutoffWarnings says from when on each of the last run's rules has not been applied to the range.
func (p *partialRange) cutoffWarnings(ctx context.Context) ([]string, error) {
	if p.selection.All {
		return nil, nil
	}
	if len(p.copies) == 0 {
		// No report says how far the archive is complete, so its last day stands in.
		coverage, err := ReadCoverage(ctx, p.archive, p.zone)
		if end := coverage.Days(p.zone).End; err == nil && !coverage.Newest.IsZero() && end.Before(p.selection.To) {
			return []string{p.describeCutoff(end, nil)}, nil
		}
		return nil, err
	}

	rules := p.rulesThatApply()
	rulesByCutoff := map[time.Time][]string{}
	for _, rule := range rules {
		if until := p.archivedUntil(rule).UTC(); until.Before(p.selection.To) {
			rulesByCutoff[until] = append(rulesByCutoff[until], rule.String())
		}
	}
	var warnings []string
	for _, until := range slices.SortedFunc(maps.Keys(rulesByCutoff), time.Time.Compare) {
		warnings = append(warnings, p.describeCutoff(until, rulesByCutoff[until]))
	}
	return warnings, nil
}

// describeCutoff takes the zero time for rules by which no run has copied to its end.
func (p *partialRange) describeCutoff(until time.Time, rules []string) string {
	byRules := ""
	if len(rules) > 0 {
		byRules = " by the " + english.PluralWord(len(rules), "rule", "") + " for " + words.ShortList(rules)
	}
	if until.IsZero() {
		return "no run has finished copying" + byRules + ", so the range may lack that data"
	}
	return fmt.Sprintf("the range reaches past what has been archived%s: newer data, from %s on, is not in it",
		byRules, when.Describe(until, p.zone))
}

// rulesThatApply lists those of the last run's rules whose data the range asks for.
func (p *partialRange) rulesThatApply() (rules []ruleName) {
	basis := p.copies[0].Basis.Rules
	labels, types := p.selection.Labels, p.selection.Types
	// A label without a rule of its own is due by another's, such as that of its owner.
	lacksOwnRule := func(label string) bool {
		return !slices.ContainsFunc(basis, func(rule runs.RuleBasis) bool { return rule.Label == label })
	}
	takesAnyLabel := len(labels) == 0 || slices.ContainsFunc(labels, lacksOwnRule)
	for _, rule := range basis {
		applies := takesAnyLabel || slices.Contains(labels, rule.Label)
		if rule.Type != "" {
			takesType := len(types) == 0 || rule.Type == config.AnyLabel || slices.Contains(types, rule.Type)
			applies = takesType && p.selection.SelectsRelationshipsByTime()
		}
		if applies && !slices.Contains(rules, nameOf(rule)) {
			rules = append(rules, nameOf(rule))
		}
	}
	return rules
}

// archivedUntil returns the latest cutoff up to which a run has copied all that the range takes of a rule's data.
func (p *partialRange) archivedUntil(name ruleName) (until time.Time) {
	for _, report := range p.copies {
		if !report.HasCopied() || !p.isWithin(name, report.Basis.Only) {
			continue
		}
		var cutoffs []time.Time
		for _, rule := range report.Basis.Rules {
			if nameOf(rule) == name {
				cutoffs = append(cutoffs, rule.Cutoff)
			}
		}
		if len(cutoffs) == 0 {
			continue
		}
		if earliest := slices.MinFunc(cutoffs, time.Time.Compare); earliest.After(until) {
			until = earliest
		}
	}
	return until
}

// isWithin reports whether a run that was narrowed to some labels and types left out nothing that the range takes of a
// rule's data.
func (p *partialRange) isWithin(name ruleName, only []string) bool {
	if len(only) == 0 || slices.Contains(only, cmp.Or(name.label, name.typeName)) {
		return true
	}
	chosen := p.selection.Labels
	if name.typeName != "" {
		chosen = p.selection.Types
	}
	isLeftOut := func(chosen string) bool { return !slices.Contains(only, chosen) }
	return len(chosen) > 0 && !slices.ContainsFunc(chosen, isLeftOut)
}
