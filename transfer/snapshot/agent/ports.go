package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// refusedPorts are the pairs on which a snapshot could not start, and since when. Only the engine can tell, because it
// may be on another host.
type refusedPorts map[config.PortPair]time.Time

func (a *Agent) refuse(name string, ports config.PortPair) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.refused[name] == nil {
		a.refused[name] = refusedPorts{}
	}
	a.refused[name][ports] = time.Now()
}

func (p *pass) findHeldPorts(records []*snapshot.Record) {
	p.held = map[config.PortPair]bool{}
	for _, c := range p.containers {
		if c.Owner == p.owner {
			p.held[c.Ports] = true
		}
	}
	waiting := map[string]refusedPorts{}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, r := range records {
		if !r.Status.Ended() && r.Place.Engine == p.engine {
			p.held[r.Ports] = true
		}
		if r.Status == snapshot.InProgress {
			waiting[r.Name] = p.refused[r.Name]
		}
	}
	p.refused = waiting
}

func (p *pass) choosePorts(r *snapshot.Record) (config.PortPair, bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	var free config.Ports
	for _, ports := range p.Settings.Ports {
		if _, refused := p.refused[r.Name][ports]; p.held[ports] {
			delete(p.refused[r.Name], ports) // it was no other program, but another agent that got there first
		} else if !refused {
			free = append(free, ports)
		}
	}
	if len(free) == 0 {
		return config.PortPair{}, false
	}
	return free[max(0, slices.Index(free, r.Ports))], true
}

// lackPorts lets a snapshot wait if one of ours will free a port in the end, and fails it otherwise.
func (p *pass) lackPorts(ctx context.Context, r *snapshot.Record) (err error) {
	worthWaiting := slices.ContainsFunc(p.Settings.Ports, func(ports config.PortPair) bool { return p.held[ports] })
	p.mutex.Lock()
	for ports, since := range p.refused[r.Name] {
		if !worthWaiting || time.Since(since) > 4*p.lease() {
			delete(p.refused[r.Name], ports)
		}
	}
	p.mutex.Unlock()
	switch {
	case !worthWaiting:
		_, err = p.update(ctx, r, func(r *snapshot.Record) { r.Fail(portsTaken(p.Settings), time.Now().UTC()) })
	case time.Until(r.Claim.Until) < p.lease()/2:
		_, err = p.update(ctx, r, func(r *snapshot.Record) { r.Claim = snapshot.Claim{Until: time.Now().Add(p.lease())} })
	}
	return err
}

func portsTaken(settings config.Snapshots) string {
	var pairs []string
	for _, ports := range settings.Ports[:min(5, len(settings.Ports))] {
		pairs = append(pairs, fmt.Sprintf("%d+%d", ports.HTTP, ports.Bolt))
	}
	if len(settings.Ports) > len(pairs) {
		pairs = append(pairs, "and more")
	}
	return fmt.Sprintf("other programs hold a port of every pair on %s (%s); stop one of them, or set snapshots.ports to free ports",
		settings.Bind, strings.Join(pairs, ", "))
}
