package agent

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// findPortsInUse collects the ports of this archive's containers, and of the builds that are about to have one.
func (p *pass) findPortsInUse() {
	p.portsInUse = map[config.PortPair]bool{}
	for _, container := range p.containers {
		if container.ArchiveID == p.archiveID {
			p.portsInUse[container.Ports] = true
		}
	}
	for _, record := range p.records {
		if !record.Status.Ended() && p.isPlacedHere(record) {
			p.portsInUse[record.Ports] = true
		}
	}
}

// choosePorts returns the ports that the snapshot had before if they are free, and otherwise the first free pair.
func (p *pass) choosePorts(record *snapshot.Record) (config.PortPair, bool) {
	var free config.Ports
	for _, ports := range p.Settings.Ports {
		if p.portsInUse[ports] {
			// If the pair was refused, that was not for another program: another agent got there first.
			p.refusedPorts.forget(record.Name, ports)
		} else if !p.refusedPorts.has(record.Name, ports) {
			free = append(free, ports)
		}
	}
	if len(free) == 0 {
		return config.PortPair{}, false
	}
	if slices.Contains(free, record.Ports) {
		return record.Ports, true
	}
	return free[0], true
}

// waitForPortsOrFail handles a snapshot for which no pair is free. It waits if another snapshot will free a pair in the
// end, and fails if other programs use them all.
func (p *pass) waitForPortsOrFail(ctx context.Context, record *snapshot.Record) error {
	usedBySnapshot := func(ports config.PortPair) bool { return p.portsInUse[ports] }
	if !slices.ContainsFunc(p.Settings.Ports, usedBySnapshot) {
		p.refusedPorts.forgetAll(record.Name)
		return p.update(ctx, record, func(latest *snapshot.Record) {
			latest.Fail(allPortsTakenMessage(p.Settings), time.Now().UTC())
		})
	}
	p.refusedPorts.forgetOlderThan(record.Name, p.portRetryDelay())
	return p.showWaiting(ctx, record, snapshot.WaitingForPort)
}

func allPortsTakenMessage(settings config.Snapshots) string {
	const maxShown = 5
	var shown []string
	for i, ports := range settings.Ports {
		if i == maxShown {
			shown = append(shown, "and more")
			break
		}
		shown = append(shown, fmt.Sprintf("%d+%d", ports.HTTP, ports.Bolt))
	}
	return fmt.Sprintf("other programs hold a port of every pair on %s (%s); "+
		"stop one of them, or set snapshots.ports to free ports", settings.Bind, strings.Join(shown, ", "))
}

// refusedPorts remembers on which pairs a snapshot's container could not start. Starting one is the only way to find
// out, because the engine may be on another host. The zero value is ready, and safe for concurrent use.
type refusedPorts struct {
	mutex     sync.Mutex
	refusedAt map[portAttempt]time.Time
}

type portAttempt struct {
	snapshot string
	ports    config.PortPair
}

func (r *refusedPorts) add(name string, ports config.PortPair) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.refusedAt == nil {
		r.refusedAt = map[portAttempt]time.Time{}
	}
	r.refusedAt[portAttempt{name, ports}] = time.Now()
}

func (r *refusedPorts) has(name string, ports config.PortPair) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	_, refused := r.refusedAt[portAttempt{name, ports}]
	return refused
}

func (r *refusedPorts) forget(name string, ports config.PortPair) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	delete(r.refusedAt, portAttempt{name, ports})
}

func (r *refusedPorts) forgetAll(name string) {
	r.forgetIf(func(attempt portAttempt, _ time.Time) bool { return attempt.snapshot == name })
}

func (r *refusedPorts) forgetOlderThan(name string, age time.Duration) {
	r.forgetIf(func(attempt portAttempt, refusedAt time.Time) bool {
		return attempt.snapshot == name && time.Since(refusedAt) > age
	})
}

// keepOnlyInProgress forgets the snapshots that need no ports any more.
func (r *refusedPorts) keepOnlyInProgress(records []*snapshot.Record) {
	inProgress := map[string]bool{}
	for _, record := range records {
		inProgress[record.Name] = record.Status == snapshot.InProgress
	}
	r.forgetIf(func(attempt portAttempt, _ time.Time) bool { return !inProgress[attempt.snapshot] })
}

func (r *refusedPorts) forgetIf(matches func(portAttempt, time.Time) bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	maps.DeleteFunc(r.refusedAt, matches)
}
