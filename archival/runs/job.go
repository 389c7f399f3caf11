// Package runs moves data out of the source: it plans, copies, purges, and checks what it stored.
package runs

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// A Job is what was asked for: which entities go from which source into which archive.
type Job struct {
	Source   *neo4jdb.Database
	Archive  *elastic.Archive
	Settings config.Archive
	Zone     *time.Location
	Labels   []string // if any, only these labels and types are due
	Delete   bool
	NewStore string // confirms that the store with this id is the same graph, rebuilt
	Rewound  bool   // confirms that this is the source, though its marker is not the archive's
	Meter    *progress.Meter
	// Refused, if set, is a guard's no that was shown before the run. The run then only copies, and reports it.
	Refused error

	// These are for tests.
	onStep   func(step string) // acts at the moments when a writer could do harm
	patience time.Duration     // replaces finalWait
	rights   func(context.Context) (neo4jdb.Rights, error)
}

// The moments of a purge that onStep hears of.
const (
	stepPurge  = "before the purge"
	stepLock   = "after the read-back"
	stepDelete = "after the comparison"
	stepCommit = "after giving way"
	stepHidden = "between the two steps"
)

func (j Job) trace(step string) {
	if j.onStep != nil {
		j.onStep(step)
	}
}

// cutoffs gives each rule its cutoff.
func (j Job) cutoffs() ([]time.Time, error) {
	now := time.Now().Truncate(time.Second)
	cutoffs := make([]time.Time, len(j.Settings.Rules))
	for i, rule := range j.Settings.Rules {
		var err error
		if cutoffs[i], err = j.Settings.Cutoff(rule, now, j.Zone); err != nil {
			return nil, err
		}
	}
	return cutoffs, nil
}

// CheckCutoffs returns config.ErrNoCutoff if a rule has no cutoff.
func CheckCutoffs(settings config.Archive, zone *time.Location) error {
	_, err := Job{Settings: settings, Zone: zone}.cutoffs()
	return err
}

// latest is zero if there are no times.
func latest(times []time.Time) time.Time {
	return slices.MaxFunc(append([]time.Time{{}}, times...), time.Time.Compare)
}

func (j Job) basis(cutoffs []time.Time) Basis {
	basis := Basis{Store: j.Source.StoreID, Timezone: j.Zone.String(), Only: j.Labels, CutLinks: j.Settings.CutLinks}
	for i, rule := range j.Settings.Rules[:len(cutoffs)] {
		basis.Rules = append(basis.Rules, RuleBasis{rule.Label, rule.Type, rule.Time, cutoffs[i]})
	}
	return basis
}

// request hashes all that decides what a run does, with an age as it was written and not as the date that it gives.
func (j Job) request() string {
	s := j.Settings
	asked, _ := json.Marshal([]any{
		s.Rules, s.Before, s.OlderThan, s.Keys, s.CutLinks, j.Zone.String(), slices.Sorted(slices.Values(j.Labels)), j.Delete, j.Source.StoreID,
	})
	return fmt.Sprintf("%.12x", sha256.Sum256(asked))
}

// Keys returns what identifies a node, by precedence: the configured keys of labels, that of every label, and then
// the uniqueness constraints.
func Keys(configured map[string][]string, indexes []format.IndexDefinition) format.Keys {
	var keys format.Keys
	for _, label := range slices.Sorted(maps.Keys(configured)) {
		if label != format.AnyLabel && len(configured[label]) > 0 {
			keys = append(keys, format.DefineKey(label, configured[label]))
		}
	}
	if properties := configured[format.AnyLabel]; len(properties) > 0 {
		keys = append(keys, format.DefineKey(format.AnyLabel, properties))
	}
	var constrained format.Keys
	for _, index := range indexes {
		if index.Unique && !index.Relationship {
			constrained = append(constrained, format.DefineKey(index.Labels[0], index.Properties))
		}
	}
	// Not by name, which a rebuilt store may choose anew.
	slices.SortFunc(constrained, func(a, b *format.KeyDefinition) int {
		return cmp.Or(cmp.Compare(a.Label, b.Label), slices.Compare(a.Properties, b.Properties))
	})
	return append(keys, constrained...)
}

// checkRules refuses rules and labels that can only be a slip.
func (j Job) checkRules(ctx context.Context, source *neo4jdb.Selection) error {
	if err := j.checkLabels(ctx); err != nil {
		return err
	}
	if _, filled, err := j.Archive.AnyHeader(ctx); err != nil || filled {
		return err
	}
	nodes, links, err := source.Matched(ctx, 1)
	if err != nil || nodes+links > 0 {
		return err
	}
	return usererror.Invalid("archive.rules", "no node of the source matches a rule and has its time property",
		"`coldgraph init` proposes rules for this graph, and `coldgraph doctor` names near misses")
}

func (j Job) checkLabels(ctx context.Context) error {
	if len(j.Labels) == 0 {
		return nil
	}
	labels, types, err := j.Source.NamesInUse(ctx)
	if err != nil {
		return err
	}
	known := slices.Concat(labels, types)
	// A label may be gone from the source because all of its nodes were purged.
	indices, err := j.Archive.Indices(ctx)
	if err != nil {
		return err
	}
	for _, index := range indices {
		known = append(known, index.Key.Name)
	}
	for _, label := range j.Labels {
		if !slices.Contains(known, label) {
			mend := "check its spelling"
			if near, found := config.Nearest(label, known); found {
				mend = fmt.Sprintf("did you mean %q?", near)
			}
			return usererror.Invalid("--label",
				fmt.Sprintf("nothing in the source or the archive is called %q", label),
				mend)
		}
	}
	return nil
}
