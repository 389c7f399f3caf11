package upgrade

import (
	"context"
	"log/slog"
	"math"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/identity"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/rules"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

const (
	// windowSize is the most versions that a window holds.
	windowSize = 100_000
	// maxRounds bounds how often one window is planned. Three rounds are usual: to part, to join, and to find nothing.
	maxRounds = 20
)

// Options say what Run works on.
type Options struct {
	Session *runs.Session     // it must have been reconciled, so that no batch is open
	Source  *neo4jdb.Database // it is only asked which keys and properties tell its nodes apart
	Rules   rules.Rules
	Stop    context.Context // when it ends, Run finishes the window at hand and returns the cause
}

// An upgrader is an upgrade under way.
type upgrader struct {
	Options
	archive archival.Archive
	judge   *identity.Judge
	reports []runs.Report // oldest first, with those of the unfinished runs
	// hasMarker says that some purge or restore wrote a marker. Until then, no purge ever put anything back.
	hasMarker bool

	journal journal
	etag    archival.ETag
}

// A planner finds the changes of one sort that a window needs.
type planner func(*upgrader, context.Context, *window, *plan) error

// A pass goes once over all nodes or all relationships.
type pass struct {
	phase string
	kind  format.Kind
	// planners take turns: one is asked only once those before it find nothing more.
	planners []planner
	// followsJoins says that the pass has nothing to do unless nodes were joined.
	followsJoins bool
}

// passes are in their order. The journal stores a position in this list.
var passes = []pass{
	{phase: "upgrading relationships", kind: format.KindRelationship, planners: []planner{(*upgrader).part}},
	{phase: "upgrading nodes", kind: format.KindNode, planners: []planner{(*upgrader).part, (*upgrader).join}},
	{
		phase:        "upgrading the relationships of joined nodes",
		kind:         format.KindRelationship,
		planners:     []planner{(*upgrader).join},
		followsJoins: true,
	},
}

// IsDue reports whether the archive may still hold something to mend.
func IsDue(session *runs.Session) (due bool) {
	session.Read(func(c *runs.Control) { due = !c.Upgrade.Done })
	return due
}

// Run mends the archive unless that is done, and goes on where an earlier call has stopped. It leaves its counts for
// the report of the run that the session begins or resumes next.
func Run(ctx context.Context, options Options) error {
	if !IsDue(options.Session) {
		return nil
	}
	u := &upgrader{Options: options, archive: options.Session.Archive}
	return usererror.Wrap("upgrade the archive from format 1", u.run(ctx))
}

func (u *upgrader) run(ctx context.Context) error {
	if err := u.prepare(ctx); err != nil {
		return err
	}
	slog.Info("upgrading the archive from format 1; if this stops, the same command resumes")
	if err := u.applyJournal(ctx); err != nil {
		return err
	}
	for u.journal.Pass < len(passes) {
		if err := u.runPass(ctx, passes[u.journal.Pass]); err != nil {
			return err
		}
		u.journal.Pass++
		u.journal.Cursor = 0
	}
	return u.finish(ctx)
}

func (u *upgrader) prepare(ctx context.Context) error {
	u.Session.Read(func(c *runs.Control) { u.hasMarker = c.Marker != format.Marker{} })
	present, err := u.Source.Definitions(ctx)
	if err != nil {
		return err
	}
	u.judge, err = u.Rules.NewJudge(ctx, u.Source, present, u.archive)
	if err != nil {
		return err
	}
	u.reports, _, err = runs.AllRuns(ctx, u.archive)
	if err != nil {
		return err
	}
	if err := u.loadJournal(ctx); err != nil {
		return err
	}
	return u.archive.Refresh(ctx)
}

func (u *upgrader) runPass(ctx context.Context, p pass) error {
	if p.followsJoins && u.journal.Report.Joined.Nodes == 0 {
		return nil
	}
	rest := archival.IDWindow{From: u.journal.Cursor, To: math.MaxInt64}
	total, err := u.archive.CountWindow(ctx, p.kind, rest)
	if err != nil {
		return err
	}
	u.Session.Meter.Begin(p.phase, 0, total)
	return u.mendInWindows(ctx, p, rest)
}

// mendInWindows halves a span of ids until its versions fit in memory. It goes by counts, since ids may be sparse.
func (u *upgrader) mendInWindows(ctx context.Context, p pass, ids archival.IDWindow) error {
	count, err := u.archive.CountWindow(ctx, p.kind, ids)
	if err != nil || count == 0 {
		return err
	}
	if count > windowSize && ids.To-ids.From > 1 {
		middle := ids.From + (ids.To-ids.From)/2
		if err := u.mendInWindows(ctx, p, archival.IDWindow{From: ids.From, To: middle}); err != nil {
			return err
		}
		return u.mendInWindows(ctx, p, archival.IDWindow{From: middle, To: ids.To})
	}

	if err := u.mendWindow(ctx, p, ids); err != nil {
		return err
	}
	u.Session.Meter.Advance(count, count)
	return context.Cause(u.Stop)
}

// mendWindow changes a window until nothing is left to change, and then moves the cursor past it.
func (u *upgrader) mendWindow(ctx context.Context, p pass, ids archival.IDWindow) error {
	for round := 1; ; round++ {
		planned, err := u.planWindow(ctx, p, ids)
		if err != nil {
			return err
		}
		if len(planned.changes) == 0 || round == maxRounds {
			return u.leaveWindow(ctx, ids, planned)
		}
		if err := u.commit(ctx, planned.changes); err != nil {
			return err
		}
	}
}

func (u *upgrader) planWindow(ctx context.Context, p pass, ids archival.IDWindow) (*plan, error) {
	w, err := u.readWindow(ctx, p.kind, ids)
	if err != nil {
		return nil, err
	}
	planned := &plan{}
	for _, findChanges := range p.planners {
		if err := findChanges(u, ctx, w, planned); err != nil {
			return nil, err
		}
		if err := u.dropDamaged(ctx, p.kind, planned); err != nil {
			return nil, err
		}
		if len(planned.changes) > 0 {
			break
		}
	}
	return planned, nil
}
