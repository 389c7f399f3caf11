// Package doctor checks an installation: its settings, and every server that they name. It writes nothing anywhere.
//
// The checks are grouped in areas, each with a file that lists them at its top.
package doctor

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// timeout is for all checks together. It is longer than the adapters' own, which name the server that is silent.
const timeout = 15 * time.Second

var (
	errTimeout        = usererror.New("no answer in "+timeout.String(), "try again when the server is less busy")
	errFaultySettings = errors.New("its settings are faulty")
)

// A checkFunc examines one thing, and returns at least one finding.
type checkFunc func(context.Context) findings

// A check is one line of the report, or several if it finds several things.
type check struct {
	name  string
	needs []string // the settings without which it cannot run, besides those of its area
	run   checkFunc
}

// An area is a group of checks under one heading.
type area struct {
	name   string
	needs  []string // the settings without which none of its checks can run
	checks []check
}

// Examine runs all checks concurrently. A faulty setting or a server that is down stops only the checks that need it.
func Examine(ctx context.Context, settings *config.Examination) *Report {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errTimeout)
	defer cancel()
	e := newExaminer(ctx, settings)
	defer e.close()

	areas := []area{
		e.settingsArea(),
		e.neo4jArea(),
		e.rulesArea(),
		e.elasticsearchArea(),
		e.engineArea(),
		e.brokerArea(),
		e.webPageArea(),
	}
	all := collect(areas, func(area area) findings {
		return collect(area.checks, func(check check) findings { return e.run(ctx, area, check) })
	})
	return &Report{Findings: all, Privileges: e.leastPrivileges()}
}

func (e *examiner) engineArea() area {
	if e.config.Snapshots.OnKubernetes() {
		return e.kubernetesArea()
	}
	return e.dockerArea()
}

// collect examines all items concurrently, and returns their findings in the order of the items.
func collect[T any](items []T, examine func(T) findings) findings {
	results := make([]findings, len(items))
	var running sync.WaitGroup
	for i, item := range items {
		running.Go(func() { results[i] = examine(item) })
	}
	running.Wait()
	return slices.Concat(results...)
}

// run runs a check if its settings allow that, and marks the findings as coming from it.
func (e *examiner) run(ctx context.Context, area area, check check) findings {
	result := unchecked(errFaultySettings)
	if e.settings.Sound(area.needs...) && e.settings.Sound(check.needs...) {
		result = check.run(ctx)
	}
	for i := range result {
		result[i].Area = area.name
		result[i].Check = check.name
	}
	return result
}
