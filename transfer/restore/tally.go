package restore

import (
	"cmp"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
)

const (
	maxNamed      = 20     // entities in a report, for each reason
	maxRemembered = 10_000 // names of nodes that a relationship may be in conflict with
)

// A tally counts what becomes of entities. It is safe for concurrent use.
type tally struct {
	mutex   sync.Mutex
	started time.Time
	counts  runs.RestoreReport
	names   map[int64]string // by dense id
}

func newTally(selection string) *tally {
	counts := runs.RestoreReport{Selection: selection, Conflicts: []runs.Unrestored{}, Deleted: []runs.Unrestored{}}
	return &tally{started: time.Now().UTC(), counts: counts, names: map[int64]string{}}
}

func (t *tally) count(p *parcel, add func(*runs.RestoreCounts)) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if p.Kind == format.KindRelationship {
		add(&t.counts.Relationships)
	} else {
		add(&t.counts.Nodes)
	}
}

func (t *tally) live(p *parcel) { t.count(p, func(c *runs.RestoreCounts) { c.Live++ }) }

func (t *tally) restored(p *parcel, along bool) {
	t.count(p, func(c *runs.RestoreCounts) {
		if c.Restored++; along {
			t.counts.BroughtAlong++
		}
	})
}

func (t *tally) deleted(p *parcel, name string) {
	t.count(p, func(c *runs.RestoreCounts) {
		if c.Deleted++; len(t.counts.Deleted) < maxNamed {
			t.counts.Deleted = append(t.counts.Deleted, runs.Unrestored{Name: name})
		}
	})
}

func (t *tally) conflict(p *parcel, name string) {
	t.count(p, func(c *runs.RestoreCounts) {
		if c.Conflicts++; len(t.counts.Conflicts) < maxNamed {
			t.counts.Conflicts = append(t.counts.Conflicts, runs.Unrestored{Name: name, Reason: p.conflict})
		}
	})
}

func (t *tally) remember(dense int64, name string) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if len(t.names) < maxRemembered {
		t.names[dense] = name
	}
}

func (t *tally) recall(dense int64) string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return cmp.Or(t.names[dense], "a node")
}

// report is that of a run that has just ended, for this cause.
func (t *tally) report(run format.RunID, cause error) *runs.Report {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	report := &runs.Report{Run: run, State: runs.Finished, Started: t.started, Finished: time.Now().UTC(), Restore: new(t.counts)}
	if report.Tally = runs.NewTally(); cause != nil {
		report.State, report.Error, report.Finished = runs.Stopped, cause.Error(), time.Time{}
	}
	return report
}

// name words an entity as `Order node 17 {number: 5}` or `FOR relationship 9`, with the id that it last had.
func name(p *parcel, keys format.Keys) string {
	if p.Kind == format.KindRelationship {
		return fmt.Sprintf("%.80s relationship %d", p.link.Type, p.Source.ID)
	}
	text := strings.TrimSpace(fmt.Sprintf("%.80s node %d", strings.Join(p.node.Labels, ":"), p.Source.ID))
	if _, definition := keys.Of(p.node); definition != nil {
		values := make([]string, len(definition.Properties))
		for i, key := range definition.Properties {
			value, _ := format.AppendValue(nil, p.node.Properties.Get(key))
			values[i] = fmt.Sprintf("%.40s: %.80s", key, value)
		}
		text += " {" + strings.Join(values, ", ") + "}"
	}
	return text
}
