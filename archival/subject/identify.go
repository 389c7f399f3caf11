package subject

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/rules"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/internal/usererror"
	"github.com/coldgraph/coldgraph/internal/words"
)

// ErrNotFound matches, by errors.Is, an error which says that the archive lacks a subject.
var ErrNotFound = errors.New("the subject is not in the archive")

// Several nodes can have had one key: each that took the place of a purged one, and each that an edit split off. Where
// the properties are not known to be a key, more than a few matches show that they are none.
const (
	maxMatchesOfKey    = 1000
	maxMatchesOfOthers = 10
)

// identify returns, sorted, the nodes of which any version has one of the keys. It fails with ErrNotFound if a key
// matches none, and refuses one that matches many.
func identify(
	ctx context.Context, archive archival.Archive, request Request,
) (subjects []format.Entity, warnings []string, err error) {
	watch, err := Open(ctx, archive)
	if err != nil {
		return nil, nil, err
	}
	history, err := readKeyHistory(ctx, archive)
	if err != nil {
		return nil, nil, err
	}
	for i, key := range request.Keys {
		name := fmt.Sprintf("%s (%s)", nameAmong(i, len(request.Keys)), key)
		matches, err := matchKey(ctx, archive, history.searchFor(key, request), name)
		if err != nil {
			return nil, nil, watch.After(ctx, err)
		}
		if len(matches) > 1 {
			warnings = append(warnings, fmt.Sprintf("%s matches %d different nodes, and all are taken; "+
				"`coldgraph find` shows each", name, len(matches)))
		}
		subjects = append(subjects, matches...)
	}
	slices.SortFunc(subjects, format.Entity.Compare)
	return slices.Compact(subjects), warnings, watch.After(ctx, nil)
}

// Open makes all that was written visible. It fails if a part of the archive cannot be read.
func Open(ctx context.Context, archive archival.Archive) (runs.Watch, error) {
	if err := archive.CheckHealth(ctx); err != nil {
		return runs.Watch{}, err
	}
	watch, err := runs.BeginWatch(ctx, archive)
	if err != nil {
		return runs.Watch{}, err
	}
	return watch, archive.Refresh(ctx)
}

// matchKey returns at least one node. Its errors call the key by the given name.
func matchKey(ctx context.Context, archive archival.Archive, search Search, name string) ([]format.Entity, error) {
	matches, _, err := Match(ctx, archive, search)
	if errors.Is(err, errTooMany) {
		limit := words.Counted(int64(search.Limit), "node")
		cause := fmt.Sprintf("%s matches more than %s, so that is no key", name, limit)
		return nil, usererror.Invalid(FieldSubject, cause, "give a property that tells one node from all others")
	}
	if err != nil || len(matches) > 0 {
		return matches, err
	}

	err = CheckLabel(ctx, archive, search.Label)
	if err == nil {
		const hint = "check the spelling and the case of the property and of its value, or look in the source"
		err = &usererror.Error{Cause: "no node in the archive matches " + name, Hint: hint, Err: ErrNotFound}
	}
	if errors.Is(err, ErrNotFound) {
		return nil, usererror.InSetting(FieldSubject, err)
	}
	return nil, err
}

// A keyHistory says under which keys an archive's nodes are stored. It does not depend on today's settings.
type keyHistory struct {
	all   format.Keys
	byRun []format.Keys // of the runs that copied, each in its order of precedence
}

func readKeyHistory(ctx context.Context, archive archival.Archive) (keyHistory, error) {
	definitions, err := archive.Definitions(ctx)
	if err != nil {
		return keyHistory{}, err
	}
	reports, _, err := runs.AllRuns(ctx, archive)
	if err != nil {
		return keyHistory{}, err
	}
	history := keyHistory{all: runs.WithKeysOf(rules.Constraints(definitions), reports)}
	for _, report := range reports {
		if len(report.Basis.Rules) > 0 {
			history.byRun = append(history.byRun, report.Basis.Keys)
		}
	}
	return history, nil
}

func (h keyHistory) searchFor(key Key, request Request) Search {
	search := Search{Label: key.Label, Values: key.values, Keys: h.all, Limit: maxMatchesOfOthers}
	if request.Unambiguous {
		search.Limit = 1
	}
	wanted := parseWantedValues(key.values)
	isGiven := func(known *format.KeyDefinition) bool { return wanted.hasAll(known.Properties) }
	if slices.ContainsFunc(keysOfLabel(h.all, key.Label), isGiven) {
		search.Limit = maxMatchesOfKey
	}
	if h.hasChanged(key.Label) {
		search.ScanReason = "the keys of the label have changed between runs"
	}
	if request.Exhaustive {
		search.ScanReason = "no node that matches may be missed"
	}
	return search
}

// hasChanged reports whether the runs had different keys for a label. A look-up by one might then miss a node.
func (h keyHistory) hasChanged(label string) bool {
	return slices.ContainsFunc(h.byRun, func(keys format.Keys) bool {
		first := keysOfLabel(h.byRun[0], label)
		return !slices.EqualFunc(keysOfLabel(keys, label), first, (*format.KeyDefinition).Equal)
	})
}

func keysOfLabel(keys format.Keys, label string) format.Keys {
	isOfOther := func(key *format.KeyDefinition) bool { return !key.Covers([]string{label}) }
	return slices.DeleteFunc(slices.Clone(keys), isOfOther)
}
