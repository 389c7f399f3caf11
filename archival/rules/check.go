package rules

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/probe"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
	"github.com/coldgraph/coldgraph/internal/words"
)

// Check refuses what can only be a mistake: a label or a last_used that nothing has, leaving out what is due, and rules
// that match nothing while the archive is empty too.
func (r Rules) Check(
	ctx context.Context, source *neo4jdb.Database, archive archival.Archive, cutoffs []time.Time,
) error {
	if err := r.checkOnly(ctx, source, archive); err != nil {
		return err
	}
	if err := r.checkLastUsed(ctx, source); err != nil {
		return err
	}
	if err := r.checkLeaveOut(ctx, source, cutoffs); err != nil {
		return err
	}
	_, filled, err := archive.AnyHeader(ctx)
	if err != nil || filled {
		return err
	}
	nodes, relationships, err := r.Select(source, cutoffs).Matched(ctx, 1)
	if err != nil || nodes+relationships > 0 {
		return err
	}
	return r.explainNoMatch(ctx, source)
}

// explainNoMatch samples the source, to tell rules that miss its times from a graph that has none.
func (r Rules) explainNoMatch(ctx context.Context, source *neo4jdb.Database) error {
	survey, err := probe.SampleGraph(ctx, source, r.Zone, &progress.Meter{})
	if err != nil {
		return err
	}
	const noMatch = "no rule matches anything in the source"
	times := survey.TimeProperties()
	switch {
	case len(survey.Labels)+len(survey.Types) == 0:
		return usererror.Invalid("neo4j.url", "the database has no labels and no relationships, so nothing can be due",
			"check that it is the right server, and the right neo4j.database")
	case len(times) == 0 && survey.IsWhole():
		return usererror.Invalid("archive.rules", "nothing in the source has a time, so nothing can be due",
			"let the application store one, such as createdAt; if it has one in an unusual form, "+
				"write a rule with its `format`")
	case len(times) > 0:
		return usererror.Invalid("archive.rules", noMatch+", though these hold a time: "+words.ShortList(times),
			"`coldgraph init` proposes rules, and writes the doubtful ones as comments; "+
				"switch one on, or write your own")
	}
	return usererror.Invalid("archive.rules", noMatch, "`coldgraph doctor` names near misses")
}

// checkLastUsed refuses a property that the source has never had. If it is misspelt, what is in use would be deleted.
func (r Rules) checkLastUsed(ctx context.Context, source *neo4jdb.Database) error {
	if !slices.ContainsFunc(r.Settings.Rules, func(rule config.Rule) bool { return len(rule.LastUsed) > 0 }) {
		return nil
	}
	var known []string
	err := neo4jdb.Retry(ctx, func() (err error) {
		known, err = source.PropertyKeys(ctx)
		return err
	})
	if err != nil {
		return err
	}
	for i, rule := range r.Settings.Rules {
		for _, property := range rule.LastUsed {
			if !slices.Contains(known, property) {
				return usererror.Invalid(fmt.Sprintf("archive.rules[%d].last_used", i),
					fmt.Sprintf("nothing in the source has the property %q", property),
					nearMiss(property, known, "correct it, or remove it until the application writes it"))
			}
		}
	}
	return nil
}

func (r Rules) checkOnly(ctx context.Context, source *neo4jdb.Database, catalog archival.Catalog) error {
	if len(r.Only) == 0 {
		return nil
	}
	var labels, types []string
	err := neo4jdb.Retry(ctx, func() (err error) {
		labels, types, err = source.NamesInUse(ctx)
		return err
	})
	if err != nil {
		return err
	}
	known := slices.Concat(labels, types)
	// A label may be gone from the source because all of its nodes were purged.
	indices, err := catalog.Indices(ctx)
	if err != nil {
		return err
	}
	for _, index := range indices {
		known = append(known, index.Key.Name)
	}
	for _, label := range r.Only {
		if !slices.Contains(known, label) {
			return unknownLabel(label, known)
		}
	}
	return nil
}

func unknownLabel(label string, known []string) error {
	cause := fmt.Sprintf("nothing in the source or the archive is called %q", label)
	return usererror.Invalid("--label", cause, nearMiss(label, known, "check its spelling"))
}

// nearMiss suggests a known name that is like this one, or else gives the other hint.
func nearMiss(name string, known []string, otherwise string) string {
	if near, found := config.Nearest(name, known); found {
		return fmt.Sprintf("did you mean %q?", near)
	}
	return otherwise
}
