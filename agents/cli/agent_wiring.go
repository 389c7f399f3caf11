package cli

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/control"
	"github.com/coldgraph/coldgraph/agents/scheduler"
	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// A lazyArchive connects when it is first needed, so that a service can start while Elasticsearch is down.
type lazyArchive struct {
	settings  config.Elasticsearch
	connected atomic.Pointer[elastic.Archive]
}

func (l *lazyArchive) get(ctx context.Context) (archival.Archive, error) {
	if l.connected.Load() == nil {
		archive, err := elastic.Connect(ctx, l.settings)
		if err != nil {
			return nil, err
		}
		if !l.connected.CompareAndSwap(nil, archive) {
			archive.Close()
		}
	}
	return l.connected.Load(), nil
}

func (l *lazyArchive) close() {
	if archive := l.connected.Load(); archive != nil {
		archive.Close()
	}
}

// service wraps a command that keeps running. It first finds the faults that such a one would take for an outage, and
// wait out for ever.
func (a *app) service(run func(context.Context, *config.Config, *lazyArchive) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, _ []string) error {
		settings, err := a.settings()
		if err != nil {
			return err
		}
		_, badSource := config.Authorities("neo4j.ca_file", settings.Neo4j.CAFile)
		_, badArchive := config.Authorities("elasticsearch.ca_file", settings.Elasticsearch.CAFile)
		_, badBroker := config.Authorities("amqp.ca_file", settings.AMQP.CAFile)
		if err := cmp.Or(badSource, badArchive, badBroker); err != nil {
			return err
		}
		archive := &lazyArchive{settings: settings.Elasticsearch}
		defer archive.close()
		return run(command.Context(), settings, archive)
	}
}

// errNoCutoff is config.ErrNoCutoff for commands that have no flag for one.
var errNoCutoff error = &usererror.Error{
	Cause:   "no cutoff is set",
	Hint:    "set archive.older_than (such as 2y) or archive.before (such as 2023-01-01)",
	Invalid: true,
}

func (a *app) newArchivalAgent(settings *config.Config, archive *lazyArchive, now bool) (*scheduler.Agent, error) {
	if err := runs.CheckCutoffs(settings.Archive, settings.Zone()); errors.Is(err, config.ErrNoCutoff) {
		return nil, errNoCutoff
	} else if err != nil {
		return nil, err
	}
	schedule, err := scheduler.ParseSchedule(settings.Archive.Schedule, settings.Zone())
	if err != nil {
		return nil, err
	}
	run := func(ctx context.Context) (*runs.Report, error) {
		servers, err := connect(ctx, settings)
		if err != nil {
			return nil, err
		}
		defer servers.close()
		job := servers.job(settings)
		job.Delete = settings.Archive.Delete
		defer a.watch(job.Meter.Read)()
		return job.Run(ctx)
	}
	return &scheduler.Agent{
		Schedule: schedule, Now: now, Delete: settings.Archive.Delete, Job: run, Archive: archive.get, Identity: control.ArchivalIdentity(settings.AMQP),
	}, nil
}

// untilStopped returns a context that also ends when a message tells one of the agents to stop.
func untilStopped(ctx context.Context, identities ...control.Identity) (_ context.Context, release func()) {
	ctx, stop := context.WithCancel(ctx)
	var listening sync.WaitGroup
	for _, identity := range identities {
		listening.Go(func() {
			identity.AwaitStop(ctx)
			stop()
		})
	}
	return ctx, func() {
		stop()
		listening.Wait()
	}
}
