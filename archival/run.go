package archival

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// grace is how long a run that was told to stop may take over the work that it has begun.
const grace = 20 * time.Second

// A run is a Job under way, with the lease.
type run struct {
	Job
	lease  *Lease
	stop   context.Context // ends when no more work should begin
	source *neo4jdb.Selection
	copier *copier
	unique []string // the labels that have a uniqueness constraint
	held   map[format.RunID]bool

	copiedAgain bool
}

// Run copies what is due and, if the job says so, deletes it from the source. It resumes a run that was asked for the
// same. When ctx ends it finishes the batch at hand. There is a report whenever a run began or a guard refused.
func (j Job) Run(ctx context.Context) (*Report, error) {
	cutoffs, err := j.cutoffs()
	if err != nil {
		return nil, err
	}
	stop, halt := context.WithCancelCause(ctx)
	defer halt(nil)
	if limit := j.Settings.MaxDuration; !limit.IsZero() {
		defer time.AfterFunc(limit.Duration(), func() { halt(ErrOutOfTime) }).Stop()
	}
	if err := j.preflight(ctx, cutoffs); errors.As(err, new(*Refusal)) {
		return &Report{State: Refused, Error: err.Error(), Cutoff: latest(cutoffs), Delete: j.Delete, Started: time.Now().UTC(), Tally: newTally()}, err
	} else if err != nil {
		return nil, err
	}
	lease, err := Acquire(ctx, j.Archive, j.Settings.Lease.Duration())
	if err != nil {
		return nil, err
	}
	defer lease.Release()

	work, abort := lease.Bind(context.WithoutCancel(ctx))
	defer abort(nil)
	context.AfterFunc(stop, func() {
		if pause(work, grace) == nil {
			abort(context.Cause(stop))
		}
	})
	r := &run{Job: j, lease: lease, stop: stop}
	if err := r.begin(work, cutoffs); err != nil {
		return nil, err
	}
	return r.end(work, r.proceed(work))
}

// preflight makes the checks that must come before any write.
func (j Job) preflight(ctx context.Context, cutoffs []time.Time) error {
	if err := j.Archive.CheckHealth(ctx); err != nil {
		return err
	}
	if err := j.CheckStore(ctx); err != nil {
		return err
	}
	return j.checkRules(ctx, j.Source.Select(j.Settings.Rules, cutoffs, j.Zone, j.Labels))
}

// begin resumes the unfinished run, or starts one.
func (r *run) begin(ctx context.Context, cutoffs []time.Time) error {
	if err := r.Archive.Refresh(ctx); err != nil {
		return err
	}
	if err := r.Claim(ctx, r.lease); err != nil {
		return err
	}
	var resumes, others bool
	r.lease.Read(func(c *Control) {
		// Versions are ordered by run, so a run cannot go on once a later one, such as a restore, has written.
		resumes = c.Run != nil && c.Run.Request == r.request() && c.Run.Report.Run == c.LastRun
		others, r.held = c.OtherStores, c.heldRuns()
	})
	if resumes {
		r.note(func(s *runState) { s.Report.State, s.Report.Error = Working, "" })
		slog.Info("resuming", "run", r.state().Report.Run, "stage", r.state().Stage, "id", r.state().Cursor)
	} else if err := r.start(ctx, cutoffs); err != nil {
		return err
	}
	state, store := r.state(), format.StoreOf(r.Source.StoreID)
	keys, err := r.learnDefinitions(ctx, store)
	r.note(func(s *runState) { s.Report.Basis.Keys = keys })
	r.source = r.Source.Select(r.Settings.Rules, state.Cutoffs, r.Zone, r.Labels)
	r.copier = &copier{
		source: r.source, store: store, keys: keys, ends: newEndCache(store),
		writer: &Writer{Archive: r.Archive, Run: state.Report.Run, OtherStores: others},
	}
	r.copier.size, r.copier.pace = r.Throttle(r.stop)
	return err
}

// Claim makes the archive the source's, or returns a *Refusal, and settles what a killed purge or restore left open.
// Whoever takes the lease in order to write to the source, or to copy from it, calls it first.
func (j Job) Claim(ctx context.Context, lease *Lease) error {
	var control Control
	lease.Read(func(c *Control) { control = Control{Store: c.Store, OtherStores: c.OtherStores, Run: c.Run} })
	verdict, foreign, err := j.judgeStore(ctx, &control)
	if err = cmp.Or(err, verdict.Refusal()); err != nil {
		return err
	}
	if _, err := j.settleOpen(ctx, lease); err != nil {
		return err
	}
	if err := j.SettleRestore(ctx, lease); err != nil {
		return err
	}
	lease.Note(func(c *Control) { c.Store, c.OtherStores = j.Source.StoreID, c.OtherStores || foreign })
	return nil
}

func (r *run) start(ctx context.Context, cutoffs []time.Time) (err error) {
	var earlier *Report
	r.lease.Read(func(c *Control) {
		if c.Run != nil {
			earlier = c.Run.Report.clone()
		}
	})
	if earlier != nil {
		earlier.State = Abandoned
		if err := File(ctx, r.Archive, earlier); err != nil {
			return err
		}
	}
	lost, err := r.Archive.LostIndices(ctx)
	if err != nil {
		return err
	}
	if len(lost) > 0 {
		slog.Warn("indices of the archive were deleted; what is still in the source is copied again, and `coldgraph verify` names the rest", "indices", lost)
	}
	state := &runState{Request: r.request(), Cutoffs: cutoffs, Stage: copyNodes, LinkLimit: -1}
	if state.NodeLimit, err = r.Source.IDLimit(ctx, format.DueNode); err != nil {
		return err
	}
	if state.Documents, err = countDocuments(ctx, r.Archive); err != nil {
		return err
	}
	return r.lease.Commit(func(c *Control) {
		state.Report = Report{Run: c.NextRun(), State: Working, Cutoff: latest(cutoffs), Delete: r.Delete, Started: time.Now().UTC(), Tally: newTally()}
		state.Report.DocumentsBefore = new(state.Documents)
		if state.Report.Basis = r.basis(cutoffs); c.Run != nil && c.Run.Report.Basis.Store == state.Report.Basis.Store {
			state.Stripping = c.Run.Stripping
		}
		c.Run = state
	})
}

// learnDefinitions stores the source's indexes, and returns the keys. Those of earlier stores still count, since a
// rebuilt store may lack its constraints for a while.
func (r *run) learnDefinitions(ctx context.Context, store format.Store) (format.Keys, error) {
	indexes, err := r.Source.Definitions(ctx)
	if err != nil {
		return nil, err
	}
	for _, index := range indexes {
		if index.Unique && !index.Relationship {
			r.unique = append(r.unique, index.Labels[0])
		}
	}
	if err := r.Archive.SaveDefinitions(ctx, store, indexes); err != nil {
		return nil, err
	}
	indexes, err = r.Archive.Definitions(ctx)
	return Keys(r.Settings.Keys, indexes), err
}

// Throttle returns the size of a batch, and what keeps batches to the maximum rate.
func (j Job) Throttle(stop context.Context) (int, func(int)) {
	size, limit := j.Settings.BatchSize, j.Settings.MaxRate
	if limit == 0 {
		return size, func(int) {}
	}
	size = min(size, int(math.Ceil(limit)))
	limiter := rate.NewLimiter(rate.Limit(limit), size)
	return size, func(entities int) {
		for ; entities > 0; entities -= size {
			if wait := limiter.ReserveN(time.Now(), min(entities, size)).Delay(); wait > 0 {
				// Once told to stop, the work at hand is finished at full speed.
				_ = pause(stop, wait)
			}
		}
	}
}

// proceed works through the stages.
func (r *run) proceed(ctx context.Context) error {
	for {
		var next stage
		var err error
		switch r.state().Stage {
		case copyNodes:
			next, err = copyLinks, r.copyNodes(ctx)
		case copyLinks:
			next, err = checking, r.copyLinks(ctx)
		case checking:
			next, err = r.check(ctx)
		case purgeNodes:
			next, err = purgeLinks, r.purgeNodes(ctx)
		case purgeLinks:
			next, err = closing, r.purgeLinks(ctx)
		default:
			return nil
		}
		if report := r.state().Report; err == nil && report.Nodes.Due+report.Relationships.Due > 0 {
			err = r.Archive.Refresh(ctx)
		}
		if err != nil {
			return err
		}
		r.note(func(s *runState) { s.enter(next) })
	}
}

// check stands between copy and purge, and returns the stage that follows.
func (r *run) check(ctx context.Context) (stage, error) {
	r.Meter.Begin(string(checking), 0, 0)
	if whole, err := r.copyIsWhole(ctx); err != nil || !whole {
		return copyNodes, err
	}
	if report := r.state().Report; !r.Delete || report.Nodes.Due+report.Relationships.Due == 0 {
		return closing, nil
	}
	return purgeNodes, r.passGuards(ctx)
}

// passGuards returns a *Refusal, or sets the run's budget.
func (r *run) passGuards(ctx context.Context) (err error) {
	state := r.state()
	tally := state.Report.Tally
	if tally.Matched, tally.MatchedRelationships, err = r.source.Matched(ctx, math.MaxInt64); err != nil {
		return err
	}
	spared, err := r.countHeld(ctx, r.held, state.Report.Cutoff)
	if err != nil {
		return err
	}
	// Counting the nodes that newer links keep takes a scan, so it is done only where it could change the verdict.
	if !r.judgePercent(&tally, spared).Passes && !r.Settings.CutLinks {
		links, err := r.surveyLinks(ctx, r.stop, r.source)
		if err != nil {
			return err
		}
		spared.nodes = max(spared.nodes, links.anchored.count())
	}
	r.note(func(s *runState) {
		s.Report.Matched, s.Report.MatchedRelationships = tally.Matched, tally.MatchedRelationships
		s.NodeBudget = r.budget(tally.Matched) + tally.Dependents
	})
	return cmp.Or(firstRefusal(r.judgeAge(state.Report.Cutoff), r.judgePercent(&tally, spared)), r.checkRights(ctx))
}

// checkRights refuses a login that would be blind to the writers that wait for it.
func (r *run) checkRights(ctx context.Context) error {
	rights, err := r.Source.Rights(ctx)
	if err != nil {
		slog.Warn("could not check that this login sees others' transactions; `coldgraph doctor` says what to grant", "error", err)
	}
	if err == nil && slices.Contains(rights.Missing, neo4jdb.SeeTransactions) {
		return fmt.Errorf("this login cannot see others' transactions, so a purge could not give way to writers; run %s", neo4jdb.SeeTransactions.Command(r.Source.Name))
	}
	return nil
}

// end files the report of a run that is over, and leaves any other to be resumed.
func (r *run) end(ctx context.Context, cause error) (*Report, error) {
	var report *Report
	r.lease.Read(func(c *Control) { report = c.Run.Report.clone() })
	report.State, report.Finished = Finished, time.Now().UTC()
	refused := errors.As(cause, new(*Refusal))
	if refused {
		report.State, report.Error = Refused, cause.Error()
	}
	if cause == nil || refused {
		r.Meter.Begin(string(closing), 0, 0)
		err := File(ctx, r.Archive, report)
		if err == nil {
			// Unless this is saved, the next command resumes this run, and looks at nothing that is due by then.
			return report, cmp.Or(r.lease.Commit(func(c *Control) { c.Run = nil }), cause)
		}
		cause = err
	}
	if r.stop.Err() != nil && errors.Is(cause, context.Cause(r.stop)) && !errors.Is(cause, ErrOutOfTime) {
		cause = fmt.Errorf("%w; the same command resumes", cause)
	}
	report.State, report.Error, report.Finished = Stopped, cause.Error(), time.Time{}
	r.note(func(s *runState) { s.Report.State, s.Report.Error = report.State, report.Error })
	return report, cause
}

// state returns a copy of the run's state, in which only plain values may be read.
func (r *run) state() (state runState) {
	r.lease.Read(func(c *Control) { state = *c.Run })
	return state
}

func (r *run) note(change func(*runState)) { r.lease.Note(func(c *Control) { change(c.Run) }) }

// advance moves the cursor, and with it the counters.
func (r *run) advance(cursor int64, tally *Tally, entities int64) {
	r.note(func(s *runState) {
		r.Meter.Advance(cursor-s.Cursor, entities)
		s.Cursor, s.Report.Progress = cursor, r.Meter.Read()
		s.Report.add(tally)
	})
}

func (r *run) linkLimit(ctx context.Context) (limit int64, err error) {
	if limit = r.state().LinkLimit; limit < 0 {
		if limit, err = r.Source.IDLimit(ctx, format.Link); err == nil {
			r.note(func(s *runState) { s.LinkLimit = limit })
		}
	}
	return limit, err
}
