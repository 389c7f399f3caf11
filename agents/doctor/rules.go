package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/probe"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
	"github.com/coldgraph/coldgraph/internal/words"
)

// maxConcurrentRules keeps a long list of rules from taking all of the connections to Neo4j.
const maxConcurrentRules = 4

func (e *examiner) rulesArea() area {
	rules := area{name: "Rules"}
	if !e.settings.Sound("archive.rules") && len(e.config.Archive.Rules) == 0 {
		// No rule could be read. This check never runs, and only makes the report say so.
		rules.checks = []check{{name: "rules", needs: []string{"archive.rules"}}}
		return rules
	}
	semaphore := make(chan struct{}, maxConcurrentRules)
	for i := range e.config.Archive.Rules {
		rules.checks = append(rules.checks, check{
			name:  fmt.Sprintf("rule %d", i+1),
			needs: []string{"timezone", fmt.Sprintf("archive.rules[%d]", i)},
			run: func(ctx context.Context) findings {
				semaphore <- struct{}{}
				defer func() { <-semaphore }()
				return e.checkRule(ctx, i)
			},
		})
	}
	rules.checks = append(rules.checks, check{name: "keys", needs: []string{"archive.keys"}, run: e.checkKeys})
	return rules
}

// ruleName returns the relationship type or the label that a rule is for.
func ruleName(rule config.Rule) string { return cmp.Or(rule.Type, rule.Label) }

// checkRule tries the rule at an index of archive.rules on a sample of the graph.
func (e *examiner) checkRule(ctx context.Context, index int) findings {
	checker, err := e.ruleChecker()
	if err != nil {
		return unchecked(err)
	}
	rule := e.config.Archive.Rules[index]
	for i, earlier := range e.config.Archive.Rules[:index] {
		if shadows(earlier, rule) {
			return fault("%s never applies, because rule %d matches all that it would", ruleName(rule), i+1).
				withHint("put the narrower rule first")
		}
	}
	trial, err := checker.TryRule(ctx, rule, e.config.Zone())
	if err != nil {
		return unchecked(err)
	}
	if trial.Matched == 0 {
		return e.explainNoMatch(ctx, rule, trial.Missing)
	}
	return trialFindings(rule, trial)
}

// shadows reports whether an earlier rule matches everything that a later one does.
func shadows(earlier, later config.Rule) bool {
	sameKind := (earlier.Type == "") == (later.Type == "")
	return sameKind &&
		isSubset(requiredNames(earlier), requiredNames(later)) &&
		isSubset(earlier.WithProperties, later.WithProperties) &&
		isSubset(earlier.WithoutLabels, later.WithoutLabels)
}

func requiredNames(rule config.Rule) []string {
	return append([]string{ruleName(rule)}, rule.WithLabels...)
}

// isSubset reports whether all holds each of some. It ignores config.AnyLabel, which requires nothing.
func isSubset(some, all []string) bool {
	for _, name := range some {
		if name != config.AnyLabel && !slices.Contains(all, name) {
			return false
		}
	}
	return true
}

// trialFindings reports on a rule that matches something.
func trialFindings(rule config.Rule, trial probe.RuleTrial) findings {
	name := ruleName(rule)
	var all findings
	for _, missing := range trial.Missing {
		// A label such as a legal hold may rightly be on no node yet. But if it is misspelt, it protects nothing.
		misspelt := missing.Suggestion != ""
		all = append(all, foundError(faultOrWarning(misspelt), usererror.Wrap(name, describeMissing(missing)))...)
	}
	if trial.Time.Unreadable > 0 {
		status := faultOrWarning(trial.Time.Readable == 0)
		unreadable := found(status, "%s: %s is no time in %d of the first %d, which are never due, such as %.60s",
			name, rule.Time, trial.Time.Unreadable, trial.Matched, trial.UnreadableValue)
		all = append(all, unreadable.withHint("%s", timeHint(trial.Better))...)
	}
	for _, property := range slices.Sorted(maps.Keys(trial.UnreadableUse)) {
		unreadable := warning("%s: %s under last_used is no time in some, which are never due, such as %s",
			name, property, trial.UnreadableUse[property])
		all = append(all, unreadable.withHint("%s", timeHint(nil))...)
	}
	if len(all) == 0 {
		return ok("%s has its time in %s, as %s", name, rule.Time, strings.Join(trial.Time.Forms, " or "))
	}
	return all
}

// explainNoMatch reports on a rule that matches nothing. That is only a warning if earlier runs may have moved all that
// it matched to the archive.
func (e *examiner) explainNoMatch(ctx context.Context, rule config.Rule, missing []probe.MissingName) findings {
	name := ruleName(rule)
	lacksTime := len(missing) > 0 && missing[0].Setting == "time"
	if !lacksTime && e.archiveHolds(ctx, name) {
		return warning("%s matches nothing now, though the archive holds some", name).
			withHint("if new data should be there, correct the rule")
	}
	if reflect.DeepEqual(e.config.Archive.Rules, config.Default().Archive.Rules) {
		return fault("no rule is set, and the default one is for Insights data, which the source lacks").
			withHint("write a rule under archive.rules, or switch on one that `coldgraph init` wrote as a comment")
	}
	cause := usererror.New("no entity has all that it asks for",
		"correct the rule, or let `coldgraph init` propose one")
	if len(missing) > 0 {
		cause = describeMissing(missing[0])
	}
	return foundError(Fault, usererror.Wrap(name+" matches nothing", cause))
}

// archiveHolds reports whether the archive has an index for a label or a type. It is false if Elasticsearch fails,
// which other checks report.
func (e *examiner) archiveHolds(ctx context.Context, name string) bool {
	archive, err := e.archive()
	if err != nil {
		return false
	}
	indices, _ := archive.Indices(ctx)
	return slices.ContainsFunc(indices, func(index archival.Index) bool {
		return index.Key.Kind != format.KindContextNode && (name == config.AnyLabel || index.Key.Name == name)
	})
}

// describeMissing says that the graph lacks a label, a type or a property that the settings name.
func describeMissing(missing probe.MissingName) *usererror.Error {
	hint := "correct it, or let `coldgraph init` propose rules and keys"
	if missing.Suggestion != "" {
		hint = fmt.Sprintf("did you mean %q?", missing.Suggestion)
	}
	switch missing.Setting {
	case "label", "with_labels", "without_labels":
		return usererror.New(fmt.Sprintf("no node has the label %q", missing.Name), hint)
	case "type", "take_along":
		return usererror.New(fmt.Sprintf("no relationship has the type %q", missing.Name), hint)
	default:
		return usererror.New(fmt.Sprintf("none has the property %q", missing.Name), hint)
	}
}

// timeHint says how to make a rule read its times, given the settings that would do better, if there are any.
func timeHint(better *probe.TimeProperty) string {
	switch {
	case better == nil:
		return "correct those values, or the rule's time, format, unit or earliest"
	case better.OtherFormat != "":
		return fmt.Sprintf("set format to %q or %q, whichever is right", better.Format, better.OtherFormat)
	case better.Format != "":
		return fmt.Sprintf("set format to %q", better.Format)
	case better.Unit != "":
		return fmt.Sprintf("set unit to %s and earliest to %s", better.Unit, better.Earliest)
	default:
		return "remove the rule's format, unit and earliest"
	}
}

// checkKeys checks that the labels and properties in archive.keys exist. It skips the default keys.
func (e *examiner) checkKeys(ctx context.Context) findings {
	checker, err := e.ruleChecker()
	if err != nil {
		return unchecked(err)
	}
	keys := e.config.Archive.Keys
	defaultKeys := config.Default().Archive.Keys
	var all findings
	var checkedLabels []string
	for _, label := range slices.Sorted(maps.Keys(keys)) {
		key := keys[label]
		if len(key) == 0 || slices.Equal(key, defaultKeys[label]) {
			continue
		}
		missingNames, err := checker.TryKey(ctx, label, key)
		if err != nil {
			return append(all, unchecked(err)...)
		}
		for _, missing := range missingNames {
			useless := usererror.Wrap("the key of "+label+" has no effect", describeMissing(missing))
			all = append(all, foundError(Warning, useless)...)
		}
		checkedLabels = append(checkedLabels, label)
	}
	switch {
	case len(all) > 0:
		return all
	case len(checkedLabels) == 0:
		return ok("none besides the default and the source's constraints")
	default:
		return ok("their properties exist on %s", words.ShortList(checkedLabels))
	}
}
