package app

import (
	"context"
	"sync"

	"github.com/coldgraph/coldgraph/agents/monitor"
	"github.com/coldgraph/coldgraph/agents/supervision"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/config"
)

// A Daemon is a process that keeps running, and waits out the failures of its servers. Call one of RunArchivalAgent,
// RunTransferAgent, RunSite and RunAll. Each returns nil when its context ends or a STOP message arrives, since that
// is how a daemon ends.
type Daemon struct {
	settings *config.Config
	options  DaemonOptions
	archive  *lazyArchive
}

// DaemonOptions are what a Daemon needs besides the settings. All must be set.
type DaemonOptions struct {
	// Version is the program's version, for the web page.
	Version string
	// ShowProgress shows the progress of a scheduled run, until stop is called.
	ShowProgress func(read func() progress.Reading) (stop func())
	// ShowLogin is given the login link once the web page is up. The link is a secret, and must never reach a log.
	ShowLogin func(link string)
}

// NewDaemon connects to nothing yet. The caller closes the daemon.
func NewDaemon(settings *config.Config, options DaemonOptions) (*Daemon, error) {
	if err := checkCAFiles(settings); err != nil {
		return nil, err
	}
	archive := &lazyArchive{settings: settings.Elasticsearch}
	return &Daemon{settings: settings, options: options, archive: archive}, nil
}

// Close closes the archive, if it was ever reached.
func (d *Daemon) Close() {
	d.archive.close()
}

// checkCAFiles finds an unusable ca_file at the start. Later it would look like an outage, and be waited out for ever.
func checkCAFiles(settings *config.Config) error {
	if _, err := config.Authorities("neo4j.ca_file", settings.Neo4j.CAFile); err != nil {
		return err
	}
	if _, err := config.Authorities("elasticsearch.ca_file", settings.Elasticsearch.CAFile); err != nil {
		return err
	}
	_, err := config.Authorities("amqp.ca_file", settings.AMQP.CAFile)
	return err
}

// runAlone runs an agent in a process without the web page. Its health and metrics are served at metrics.listen.
func (d *Daemon) runAlone(
	ctx context.Context, identity supervision.Identity, run func(context.Context), health func() error,
) error {
	if address := d.settings.Metrics.Listen; address != "" {
		stopMonitor, err := monitor.Serve(address, d.archive.get, health)
		if err != nil {
			return err
		}
		defer stopMonitor()
	}
	ctx, cancel := withStopMessages(ctx, identity)
	defer cancel()
	run(ctx)
	return nil
}

// withStopMessages returns a context that also ends when a message tells one of these agents to stop. Its cancel
// function waits until nothing listens for such a message any more.
func withStopMessages(ctx context.Context, identities ...supervision.Identity) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	var listeners sync.WaitGroup
	for _, identity := range identities {
		listeners.Go(func() {
			identity.AwaitStop(ctx)
			cancel()
		})
	}
	return ctx, func() {
		cancel()
		listeners.Wait()
	}
}
