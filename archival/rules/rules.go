// Package rules applies the archive section of the settings to a source: it gives each rule its cutoff, and says what
// identifies a node. Package neo4jdb turns the rules into Cypher.
package rules

import (
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/config"
)

// Rules decide which entities are due.
type Rules struct {
	Settings config.Archive
	Zone     *time.Location
	Only     []string // if any, only these labels and types are due
}

// Cutoffs gives each rule its cutoff, as of now. It returns config.ErrNoCutoff if a rule has none.
func (r Rules) Cutoffs() ([]time.Time, error) {
	now := time.Now().Truncate(time.Second)
	cutoffs := make([]time.Time, len(r.Settings.Rules))
	for i, rule := range r.Settings.Rules {
		cutoff, err := r.Settings.Cutoff(rule, now, r.Zone)
		if err != nil {
			return nil, err
		}
		cutoffs[i] = cutoff
	}
	return cutoffs, nil
}

// CheckCutoffs returns config.ErrNoCutoff if a rule has no cutoff.
func CheckCutoffs(settings config.Archive, zone *time.Location) error {
	_, err := Rules{Settings: settings, Zone: zone}.Cutoffs()
	return err
}

// Latest returns the latest of the cutoffs, or zero if there is none.
func Latest(cutoffs []time.Time) time.Time {
	if len(cutoffs) == 0 {
		return time.Time{}
	}
	return slices.MaxFunc(cutoffs, time.Time.Compare)
}

// Select shows the source through the rules. Without cutoffs, no rule applies and nothing is due.
func (r Rules) Select(source *neo4jdb.Database, cutoffs []time.Time) *neo4jdb.Selection {
	return source.Select(r.Settings.Rules[:len(cutoffs)], cutoffs, r.Zone, r.Only)
}

// SelectForTimes is Select for a caller that needs each entity's time, and does not ask whether it is due.
func (r Rules) SelectForTimes(source *neo4jdb.Database) *neo4jdb.Selection {
	anyCutoffs := slices.Repeat([]time.Time{time.Now()}, len(r.Settings.Rules))
	return source.Select(r.Settings.Rules, anyCutoffs, r.Zone, nil)
}
