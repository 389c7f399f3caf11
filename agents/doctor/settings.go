package doctor

import (
	"context"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/config/when"
)

func (v *visit) settingsChecks() []check {
	const area = "Settings"
	return []check{
		{area, "file", nil, v.checkFile},
		{area, "cutoff", []string{"timezone", "archive.rules", "archive.before", "archive.older_than", "archive.min_age"}, v.checkCutoff},
		{area, "links", []string{"ui", "snapshots.host", "snapshots.bind"}, v.checkLinks},
	}
}

func (v *visit) checkFile(context.Context) (all findings) {
	for _, e := range v.Faults {
		all = append(all, foundError(Fault, e)...)
	}
	switch {
	case all != nil:
		return all
	case v.File == "":
		return ok("none, so defaults and variables apply")
	}
	return ok("%s", v.File)
}

func (v *visit) checkCutoff(context.Context) findings {
	archive, zone, now := v.Config.Archive, v.Config.Zone(), time.Now()
	var dates []string
	for _, rule := range archive.Rules {
		cutoff, err := archive.Cutoff(rule, now, zone)
		if err != nil { // a host that only serves snapshots needs none
			return foundError(faultIf(archive.Delete), err)
		}
		date := when.Describe(cutoff, zone)
		if cutoff.After(archive.MinAge.Before(now.In(zone))) {
			return found(faultIf(archive.Delete), "%s is more recent than archive.min_age (%s), so nothing would be deleted", date, archive.MinAge).
				withHint("choose an earlier cutoff")
		}
		if !slices.Contains(dates, date) {
			dates = append(dates, date)
		}
	}
	return ok("before %s", few(dates))
}

func (v *visit) checkLinks(context.Context) findings {
	page, snapshots := v.Config.UI, v.Config.Snapshots
	host, _, _ := net.SplitHostPort(page.Listen)
	if public, _ := url.Parse(page.PublicURL); page.PublicURL != "" {
		host = public.Hostname()
	}
	switch {
	case !isLoopback(host) && isLoopback(snapshots.Host):
		return warning("the page is open to other machines, where its links to %s lead nowhere", snapshots.Host).
			withHint("set snapshots.host to the Docker host's name, and snapshots.bind to an address of it")
	case !isLoopback(snapshots.Host) && isLoopback(snapshots.Bind):
		return warning("links name %s, but ports are published on %s alone", snapshots.Host, snapshots.Bind).
			withHint("set snapshots.bind to an address of that host")
	}
	return ok("they name %s", snapshots.Host)
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback() || strings.EqualFold(host, "localhost")
}
