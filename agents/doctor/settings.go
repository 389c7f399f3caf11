package doctor

import (
	"context"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/internal/words"
)

func (e *examiner) settingsArea() area {
	return area{
		name: "Settings",
		checks: []check{
			{name: "file", run: e.checkFile},
			{
				name:  "cutoff",
				needs: []string{"timezone", "archive.rules", "archive.before", "archive.older_than", "archive.min_age"},
				run:   e.checkCutoffs,
			},
			{
				name:  "links",
				needs: []string{"snapshots.ports", "snapshots.host", "snapshots.bind"},
				run:   e.checkSnapshotURLs,
			},
		},
	}
}

func (e *examiner) checkFile(context.Context) findings {
	var faults findings
	for _, err := range e.settings.Faults {
		faults = append(faults, foundError(Fault, err)...)
	}
	switch {
	case len(faults) > 0:
		return faults
	case e.settings.File == "":
		return ok("none, so defaults and variables apply")
	default:
		return ok("%s", e.settings.File)
	}
}

// checkCutoffs checks that each rule has a cutoff that a purge would accept.
func (e *examiner) checkCutoffs(context.Context) findings {
	archive := e.config.Archive
	zone := e.config.Zone()
	now := time.Now()
	var dates []string
	for _, rule := range archive.Rules {
		cutoff, err := archive.Cutoff(rule, now, zone)
		if err != nil {
			// This need not be a fault, since a host that only serves snapshots needs no cutoff.
			return foundError(e.purgeObstacleStatus(), err)
		}
		date := when.Describe(cutoff, zone)
		latestAllowed := archive.MinAge.Before(now.In(zone))
		if cutoff.After(latestAllowed) {
			const tooRecent = "%s is more recent than archive.min_age (%s), so nothing would be deleted"
			return found(e.purgeObstacleStatus(), tooRecent, date, archive.MinAge).withHint("choose an earlier cutoff")
		}
		if !slices.Contains(dates, date) {
			dates = append(dates, date)
		}
	}
	return ok("before %s", words.ShortList(dates))
}

// checkSnapshotURLs checks that the links to published ports name a host on which those are published.
func (e *examiner) checkSnapshotURLs(context.Context) findings {
	host := e.config.Snapshots.Host
	bind := e.config.Snapshots.Bind
	switch {
	case len(e.config.Snapshots.Ports) == 0:
		return ok("they lead through the gateway alone")
	case !config.IsLoopback(host) && config.IsLoopback(bind):
		return warning("links name %s, but ports are published on %s alone", host, bind).
			withHint("set snapshots.bind to an address of that host")
	default:
		return ok("those of published ports name %s", host)
	}
}
