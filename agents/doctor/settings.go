package doctor

import (
	"context"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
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
			{name: "links", needs: []string{"ui", "snapshots.host", "snapshots.bind"}, run: e.checkSnapshotURLs},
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

// checkSnapshotURLs checks that whoever can open the web page can also reach the snapshots that it points to.
func (e *examiner) checkSnapshotURLs(context.Context) findings {
	host := e.config.Snapshots.Host
	bind := e.config.Snapshots.Bind
	switch {
	case !isLoopback(webPageHost(e.config.UI)) && isLoopback(host):
		return warning("the page is open to other machines, where its links to %s lead nowhere", host).
			withHint("set snapshots.host to the Docker host's name, and snapshots.bind to an address of it")
	case !isLoopback(host) && isLoopback(bind):
		return warning("links name %s, but ports are published on %s alone", host, bind).
			withHint("set snapshots.bind to an address of that host")
	default:
		return ok("they name %s", host)
	}
}

// webPageHost returns the host at which people find the web page. The settings must be sound.
func webPageHost(settings config.UI) string {
	if settings.PublicURL != "" {
		public, _ := url.Parse(settings.PublicURL)
		return public.Hostname()
	}
	host, _, _ := net.SplitHostPort(settings.Listen)
	return host
}

func isLoopback(host string) bool {
	if strings.EqualFold(host, "localhost") {
		return true
	}
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback()
}
