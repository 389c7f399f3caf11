package app

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"time"

	"github.com/coldgraph/coldgraph/agents/monitor"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/sleep"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/ui"
)

// loginRetryInterval is how often the login is asked for while the archive, which keeps it, is down.
const loginRetryInterval = 2 * time.Second

// siteHooks tie the web page to the transfer agent in the same process. They are nil if there is none.
type siteHooks struct {
	wakeAgent func()
	health    func(context.Context) error
}

// RunSite serves the web page and the HTTP API, and runs no agent.
func (d *Daemon) RunSite(ctx context.Context) error {
	if d.settings.AMQP.URL == "" && !d.settings.Snapshots.OnKubernetes() {
		slog.Warn("this process builds no snapshots, and amqp.url is not set: " +
			"a request waits until `coldgraph agent transfer` finds it in the archive; " +
			"`coldgraph serve` runs the page and the agents together")
	}
	return d.runSite(ctx, siteHooks{})
}

// SiteLogin returns the web page's login link and the token in it, whether or not any process serves the page.
func (d *Daemon) SiteLogin(ctx context.Context) (link, token string, err error) {
	site, err := d.newSite(d.settings.UI, siteHooks{})
	if err != nil {
		return "", "", err
	}
	defer site.Close()
	return site.Login(ctx)
}

func (d *Daemon) newSite(settings config.UI, hooks siteHooks) (*ui.Site, error) {
	connect := func(ctx context.Context) (*snapshot.Service, error) {
		archive, err := d.archive.get(ctx)
		if err != nil {
			return nil, err
		}
		return newSnapshotService(d.settings, archive, hooks.wakeAgent), nil
	}
	return ui.New(ui.Options{
		Settings: settings,
		Prefix:   d.settings.Elasticsearch.Prefix,
		Zone:     d.settings.Zone(),
		Version:  d.options.Version,
		Connect:  connect,
		Metrics:  monitor.Metrics(d.archive.get),
		Health:   hooks.health,
	})
}

// runSite serves until ctx ends.
func (d *Daemon) runSite(ctx context.Context, hooks siteHooks) error {
	if d.settings.UI.HasTLS() {
		if _, err := d.settings.UI.Certificate(); err != nil {
			return err
		}
	}
	listener, err := net.Listen("tcp", d.settings.UI.Listen)
	if err != nil {
		return fmt.Errorf("the web page cannot start (%w); choose another ui.listen", err)
	}
	defer listener.Close()
	settings := d.settings.UI
	if _, port, _ := net.SplitHostPort(settings.Listen); port == "0" {
		settings.Listen = listener.Addr().String() // Links need the port that the system has chosen.
	}
	site, err := d.newSite(settings, hooks)
	if err != nil {
		return err
	}
	defer site.Close()
	slog.Info("the web page is up; `coldgraph ui --print-login` prints its login link", "url", settings.SiteURL())
	go d.showLoginWhenKnown(ctx, site)
	return site.Serve(ctx, listener)
}

// showLoginWhenKnown waits until the archive gives the login, and passes its link to ShowLogin.
func (d *Daemon) showLoginWhenKnown(ctx context.Context, site *ui.Site) {
	link, _, err := site.Login(ctx)
	if err != nil && ctx.Err() == nil {
		slog.Warn("the web page waits for Elasticsearch, which keeps its login", "error", err)
	}
	for err != nil {
		if err := sleep.For(ctx, loginRetryInterval); err != nil {
			return
		}
		link, _, err = site.Login(ctx)
	}
	d.options.ShowLogin(link)
}
