// Package doctor checks an installation: its settings, and every server that they name. It writes nothing anywhere.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/probe"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// limit is for all checks together. It leaves a silent server the time to be named by its adapter.
const limit = 15 * time.Second

var errOutOfTime = usererror.New("no answer in "+limit.String(), "try again when the server is less busy")

// A Report holds the findings in a fixed order, and the least privileges that the logins need.
type Report struct {
	Findings   []Finding `json:"findings"`
	Privileges struct {
		Elasticsearch elastic.Role `json:"elasticsearch"`
		Neo4jToCopy   []string     `json:"neo4j_to_copy"`
		Neo4jToChange []string     `json:"neo4j_to_delete_and_restore"`
	} `json:"privileges"`
}

// Count counts the findings with a status.
func (r *Report) Count(status Status) (n int64) {
	for _, f := range r.Findings {
		if f.Status == status {
			n++
		}
	}
	return n
}

// A visit is one run of the checks. Each connection is made once, by the first check that needs it.
type visit struct {
	*config.Examination
	source  func() (*neo4jdb.Database, error)
	bench   func() (*probe.Checker, error)
	archive func() (*elastic.Archive, error)
	cluster func() (elastic.Cluster, error)
	engine  func() (engine, error)
}

type check struct {
	area, name string
	needs      []string // the settings that must be sound
	run        func(context.Context) findings
}

// Examine runs every check at once. A faulty setting or a server that is down stops only the checks that need it.
func Examine(ctx context.Context, settings *config.Examination) *Report {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errOutOfTime)
	defer cancel()
	v := newVisit(ctx, settings)
	defer v.close()
	checks := slices.Concat(v.settingsChecks(), v.sourceChecks(), v.ruleChecks(), v.archiveChecks(), v.snapshotChecks(), v.brokerChecks())
	results := make([]findings, len(checks))
	var running sync.WaitGroup
	for i, c := range checks {
		running.Go(func() {
			results[i] = unchecked(errUnsound)
			if v.Sound(c.needs...) {
				results[i] = c.run(ctx)
			}
			for j := range results[i] {
				results[i][j].Area, results[i][j].Check = c.area, c.name
			}
		})
	}
	running.Wait()
	report := &Report{Findings: slices.Concat(results...)}
	v.listPrivileges(report)
	return report
}

var (
	errUnsound   = errors.New("its settings are faulty")
	errNoSource  = errors.New("no connection to Neo4j")
	errNoArchive = errors.New("no connection to Elasticsearch")
	errNoEngine  = errors.New("no connection to Docker")
)

func newVisit(ctx context.Context, settings *config.Examination) *visit {
	v := &visit{Examination: settings}
	v.source = sync.OnceValues(func() (*neo4jdb.Database, error) {
		if !v.Sound("neo4j") {
			return nil, errUnsound
		}
		return neo4jdb.Connect(ctx, v.Config.Neo4j)
	})
	v.bench = sync.OnceValues(func() (*probe.Checker, error) {
		source, err := v.source()
		if err != nil {
			return nil, errNoSource
		}
		return probe.NewChecker(ctx, source)
	})
	v.archive = sync.OnceValues(func() (*elastic.Archive, error) {
		if !v.Sound("elasticsearch") {
			return nil, errUnsound
		}
		return elastic.Connect(ctx, v.Config.Elasticsearch)
	})
	v.cluster = sync.OnceValues(func() (elastic.Cluster, error) {
		archive, err := v.archive()
		if err != nil {
			return elastic.Cluster{}, errNoArchive
		}
		return archive.Cluster(ctx)
	})
	v.engine = v.dialEngine(ctx)
	return v
}

func (v *visit) close() {
	if source, err := v.source(); err == nil {
		source.Close()
	}
	if archive, err := v.archive(); err == nil {
		archive.Close()
	}
}

// with makes a check of one that needs something first. Another check reports why that is missing, so absent replaces
// the cause unless it is nil.
func with[T any](get func() (T, error), absent error, run func(context.Context, T) findings) func(context.Context) findings {
	return func(ctx context.Context) findings {
		needed, err := get()
		if err != nil {
			return unchecked(cmp.Or(absent, err))
		}
		return run(ctx, needed)
	}
}

func (v *visit) listPrivileges(report *Report) {
	database := cmp.Or(v.Config.Neo4j.Database, "neo4j")
	if source, err := v.source(); err == nil {
		database = source.Name
	}
	list := &report.Privileges
	list.Elasticsearch = elastic.LeastRole(v.Config.Elasticsearch.Prefix)
	for _, privilege := range neo4jdb.Privileges {
		if privilege.ToChange {
			list.Neo4jToChange = append(list.Neo4jToChange, privilege.Command(database))
		} else {
			list.Neo4jToCopy = append(list.Neo4jToCopy, privilege.Command(database))
		}
	}
}

func version(server fmt.Stringer, tested bool, testedVersions string) findings {
	if !tested {
		return warning("%s is untested, and the tests run on %s", server, testedVersions).
			withHint("try a run and a snapshot on a copy before you delete")
	}
	return ok("%s", server)
}
