package runs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// grace is how long a run that was told to stop may take over the work that it has begun.
const grace = 20 * time.Second

// A run is a Job under way, with the lease.
type run struct {
	Job
	lease       *Lease
	stop        context.Context // ends when no more work should begin
	source      *neo4jdb.Selection
	copier      *copier
	constraints format.Keys // the source's uniqueness constraints
	held        map[format.RunID]bool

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
		defer time.AfterFunc(limit.Duration(), func() { halt(archival.ErrOutOfTime) }).Stop()
	}
	if err := j.preflight(ctx, cutoffs); err != nil {
		return j.unbegun(cutoffs, err), err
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
		return j.unbegun(cutoffs, err), err
	}
	return r.end(work, r.work(work))
}

// unbegun is the report of a run that a guard refused before any write. It is not stored. Any other error has none.
func (j Job) unbegun(cutoffs []time.Time, cause error) *Report {
	if !archival.IsRefusal(cause) {
		return nil
	}
	return &Report{State: Refused, Error: cause.Error(), Cutoff: latest(cutoffs), Delete: j.Delete, Started: time.Now().UTC(), Tally: NewTally()}
}

// work does all that lies between the beginning of a run and its report.
func (r *run) work(ctx context.Context) error {
	if err := r.equip(ctx); err != nil {
		return err
	}
	p := newPurger(r)
	if !r.Delete {
		return cmp.Or(r.proceed(ctx, p), r.Refused)
	}
	if err := r.checkRights(ctx); archival.IsRefusal(err) {
		return r.copyOnly(ctx, p, err)
	} else if err != nil {
		return err
	}
	defer func() { _ = p.hidden.awaitPass() }()
	cause := p.finishEarlier(ctx)
	if cause == nil {
		cause = r.passGuardsAgain(ctx)
	}
	if cause == nil {
		cause = r.proceed(ctx, p)
	}
	resumes := r.stop.Err() != nil && errors.Is(cause, context.Cause(r.stop))
	if cause != nil && !resumes && !endsAsRefused(cause) {
		return cause
	}
	err := cmp.Or(p.close(ctx, resumes), p.hidden.awaitPass())
	return cmp.Or(err, p.reportLeftovers(ctx, resumes || err != nil), cause)
}

// copyOnly ends a run whose login must not delete. Like any run that is refused, it still copies.
func (r *run) copyOnly(ctx context.Context, p *purger, refusal error) error {
	r.Delete = false
	if !r.state().Stage.purges() {
		if err := r.proceed(ctx, p); err != nil {
			return err
		}
	}
	p.hidden.incomplete = true
	return cmp.Or(p.reportLeftovers(ctx, false), refusal)
}

// proceed works through the stages.
func (r *run) proceed(ctx context.Context, p *purger) error {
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
			next, err = purgeLinks, p.purgeNodes(ctx)
		case purgeLinks:
			next, err = closing, p.purgeLinks(ctx)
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

// endsAsRefused reports whether a guard has ended the run for good. A run whose marker was moved stays open: it may be
// resumed, or may have to be rewound.
func endsAsRefused(cause error) bool {
	return archival.IsRefusal(cause) && !errors.Is(cause, markerMoved)
}

// end files the report of a run that is over, and leaves any other to be resumed.
func (r *run) end(ctx context.Context, cause error) (*Report, error) {
	var report *Report
	r.lease.Read(func(c *Control) { report = c.Run.report() })
	report.State, report.Finished = Finished, time.Now().UTC()
	refused := endsAsRefused(cause)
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
	if r.stop.Err() != nil && errors.Is(cause, context.Cause(r.stop)) && !errors.Is(cause, archival.ErrOutOfTime) {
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
		s.Cursor = cursor
		s.Report.Add(tally)
	})
}

func (r *run) linkLimit(ctx context.Context) (limit int64, err error) {
	if limit = r.state().LinkLimit; limit < 0 {
		if limit, err = r.Source.IDLimit(ctx, format.KindRelationship); err == nil {
			r.note(func(s *runState) { s.LinkLimit = limit })
		}
	}
	return limit, err
}
