package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/probe"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// trialsAtOnce keeps a long list of rules from taking all of the source's connections.
const trialsAtOnce = 4

func (v *visit) ruleChecks() (checks []check) {
	const area = "Rules"
	if !v.Sound("archive.rules") && len(v.Config.Archive.Rules) == 0 {
		return []check{{area, "rules", []string{"archive.rules"}, nil}}
	}
	turns := make(chan struct{}, trialsAtOnce)
	for i, rule := range v.Config.Archive.Rules {
		needs := []string{"timezone", fmt.Sprintf("archive.rules[%d]", i)}
		checks = append(checks, check{area, fmt.Sprintf("rule %d", i+1), needs, with(v.bench, nil, func(ctx context.Context, bench *probe.Checker) findings {
			turns <- struct{}{}
			defer func() { <-turns }()
			return v.checkRule(ctx, bench, i, rule)
		})})
	}
	return append(checks, check{area, "keys", []string{"archive.keys"}, with(v.bench, nil, v.checkKeys)})
}

func (v *visit) checkRule(ctx context.Context, bench *probe.Checker, i int, rule config.Rule) (all findings) {
	name := cmp.Or(rule.Type, rule.Label)
	if earlier := slices.IndexFunc(v.Config.Archive.Rules[:i], func(other config.Rule) bool { return shadows(other, rule) }); earlier >= 0 {
		return fault("%s never applies, because rule %d matches all that it would", name, earlier+1).
			withHint("put the narrower rule first")
	}
	trial, err := bench.TryRule(ctx, rule, v.Config.Zone())
	if err != nil {
		return unchecked(err)
	}
	if trial.Matched == 0 {
		return v.matchesNothing(ctx, rule, trial.Missing)
	}
	for _, miss := range trial.Missing {
		// A mark such as a legal hold may be on no node yet. Misspelt, it protects nothing.
		all = append(all, foundError(faultIf(miss.Suggestion != ""), usererror.Wrap(name, describeMiss(miss)))...)
	}
	if t := trial.Time; t.Unreadable > 0 {
		all = append(all, found(faultIf(t.Readable == 0), "%s: %s is no time in %d of the first %d, which are never due, such as %.60s",
			name, rule.Time, t.Unreadable, trial.Matched, trial.UnreadableValue).withHint("%s", howToRead(trial.Better))...)
	}
	if all == nil {
		return ok("%s has its time in %s, as %s", name, rule.Time, strings.Join(trial.Time.Forms, " or "))
	}
	return all
}

// shadows reports whether all that a later rule matches is matched by an earlier one.
func shadows(earlier, later config.Rule) bool {
	within := func(some, all []string) bool {
		return !slices.ContainsFunc(some, func(name string) bool { return name != config.AnyLabel && !slices.Contains(all, name) })
	}
	names := func(r config.Rule) []string { return append([]string{cmp.Or(r.Type, r.Label)}, r.WithLabels...) }
	return (earlier.Type == "") == (later.Type == "") && within(names(earlier), names(later)) &&
		within(earlier.WithProperties, later.WithProperties) && within(earlier.WithoutLabels, later.WithoutLabels)
}

// matchesNothing is no fault if earlier runs have moved all of it to the archive.
func (v *visit) matchesNothing(ctx context.Context, rule config.Rule, misses []probe.MissingName) findings {
	name := cmp.Or(rule.Type, rule.Label)
	cause := usererror.New("no entity has all that it asks for", "correct the rule, or let `coldgraph init` propose one")
	if len(misses) > 0 {
		cause = describeMiss(misses[0])
	}
	if archive, err := v.archive(); err == nil && (len(misses) == 0 || misses[0].Setting != "time") {
		indices, _ := archive.Indices(ctx) // another check reports the error
		if slices.ContainsFunc(indices, func(index archival.Index) bool {
			return index.Key.Kind != format.KindContextNode && (name == config.AnyLabel || index.Key.Name == name)
		}) {
			return warning("%s matches nothing now, though the archive holds some", name).
				withHint("if new data should be there, correct the rule")
		}
	}
	return foundError(Fault, usererror.Wrap(name+" matches nothing", cause))
}

func describeMiss(miss probe.MissingName) *usererror.Error {
	mend := "correct it, or let `coldgraph init` propose rules and keys"
	if miss.Suggestion != "" {
		mend = fmt.Sprintf("did you mean %q?", miss.Suggestion)
	}
	switch miss.Setting {
	case "label", "with_labels", "without_labels":
		return usererror.New(fmt.Sprintf("no node has the label %q", miss.Name), mend)
	case "type", "take_along":
		return usererror.New(fmt.Sprintf("no relationship has the type %q", miss.Name), mend)
	}
	return usererror.New(fmt.Sprintf("none has the property %q", miss.Name), mend)
}

func howToRead(better *probe.TimeProperty) string {
	switch {
	case better == nil:
		return "correct those values, or the rule's time, format, unit or earliest"
	case better.OtherFormat != "":
		return fmt.Sprintf("set format to %q or %q, whichever is right", better.Format, better.OtherFormat)
	case better.Format != "":
		return fmt.Sprintf("set format to %q", better.Format)
	case better.Unit != "":
		return fmt.Sprintf("set unit to %s and earliest to %s", better.Unit, better.Earliest)
	}
	return "remove the rule's format, unit and earliest"
}

func (v *visit) checkKeys(ctx context.Context, bench *probe.Checker) (all findings) {
	keys, tried := v.Config.Archive.Keys, []string{}
	for _, label := range slices.Sorted(maps.Keys(keys)) {
		if len(keys[label]) == 0 || slices.Equal(keys[label], config.Default().Archive.Keys[label]) {
			continue
		}
		misses, err := bench.TryKey(ctx, label, keys[label])
		if err != nil {
			return append(all, unchecked(err)...)
		}
		for _, miss := range misses {
			useless := usererror.Wrap("the key of "+label+" has no effect", describeMiss(miss))
			all = append(all, foundError(Warning, useless)...)
		}
		tried = append(tried, label)
	}
	switch {
	case all != nil:
		return all
	case len(tried) == 0:
		return ok("none besides the default and the source's constraints")
	}
	return ok("their properties exist on %s", few(tried))
}
