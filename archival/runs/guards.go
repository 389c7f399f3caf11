package runs

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/config/when"
)

// A Verdict is what a guard says to a deletion. If it fails, its reason says what would pass.
type Verdict struct {
	Guard  string `json:"guard"`
	Passes bool   `json:"passes"`
	Reason string `json:"reason"`
}

// Refusal returns a *archival.Refusal, or nil if the guard passes.
func (v Verdict) Refusal() error {
	if v.Passes {
		return nil
	}
	return &archival.Refusal{Guard: v.Guard, Reason: v.Reason}
}

func firstRefusal(verdicts ...Verdict) (refusal error) {
	for _, verdict := range verdicts {
		refusal = cmp.Or(refusal, verdict.Refusal())
	}
	return refusal
}

// judgeStore also reports whether the archive holds entities of a store that is not the source's.
func (j Job) judgeStore(ctx context.Context, control *Control) (_ Verdict, foreign bool, err error) {
	id := j.Source.StoreID
	if control.Store == id {
		return Verdict{GuardStore, true, "the archive belongs to this source"}, false, nil
	}
	sample, filled, err := j.Archive.AnyHeader(ctx)
	// Without its control record, an archive is known by its documents. One that was only imported has no store yet.
	ours := control.Store == "" && (control.OtherStores || sample.Source.Store == format.StoreOf(id))
	switch {
	case err != nil:
		return Verdict{}, false, err
	case !filled && control.Run == nil:
		return Verdict{GuardStore, true, "the archive is empty"}, false, nil
	case ours:
		return Verdict{GuardStore, true, "the archive belongs to no other source"}, false, nil
	case j.NewStore == id:
		return Verdict{GuardStore, true, "the new store is confirmed"}, true, nil
	}
	return Verdict{GuardStore, false, fmt.Sprintf(
		"the archive %q holds another Neo4j store than this one; if this is the same graph, rebuilt, pass --new-store %s, and otherwise choose another elasticsearch.prefix",
		j.Archive.Names(), id)}, true, nil
}

func (j Job) judgeAge(cutoff time.Time) Verdict {
	age := j.Settings.MinAge
	if newest := age.Before(time.Now().In(j.Zone)); cutoff.After(newest) {
		return Verdict{GuardMinAge, false, fmt.Sprintf(
			"the cutoff, %s, is more recent than archive.min_age (%s) allows for deleting; use --older-than %[2]s or more, or lower archive.min_age",
			when.Describe(cutoff, j.Zone), age)}
	}
	return Verdict{GuardMinAge, true, fmt.Sprintf("the cutoff is at least %s ago", age)}
}

// budget is how many of the matched entities one run may delete.
func (j Job) budget(matched int64) int64 {
	return int64(math.Floor(float64(matched)*j.Settings.MaxDeletePercent/100 + 1e-6))
}

// judgePercent weighs what would be deleted: the due entities with a time of their own, less those spared.
func (j Job) judgePercent(t *Tally, spared sparing) Verdict {
	verdict, most := Verdict{GuardPercent, true, "nothing would be deleted"}, 0.0
	weigh := func(deleting, matched int64, noun string) {
		share := 100 * float64(deleting) / float64(max(matched, deleting, 1))
		if share <= most {
			return
		}
		most, verdict.Passes = share, deleting <= j.budget(max(matched, deleting))
		verdict.Reason = fmt.Sprintf("%s of the %s %s that the rules match would be deleted: %.1f%%, where the limit is %g%%",
			humanize.Comma(deleting), humanize.Comma(matched), noun, share, j.Settings.MaxDeletePercent)
	}
	weigh(t.Nodes.Due-t.Nodes.NotArchivable-t.Dependents-spared.nodes, t.Matched, "nodes")
	weigh(t.DueByType-spared.links, t.MatchedRelationships, "relationships")
	if !verdict.Passes {
		verdict.Reason += fmt.Sprintf("; if that is meant, pass --max-delete-percent %.0f", math.Ceil(most))
	}
	return verdict
}

// sparing counts due entities that a purge will keep.
type sparing struct{ nodes, links int64 }

// countHeld estimates how much of what is due is on hold.
func (j Job) countHeld(ctx context.Context, held map[format.RunID]bool, cutoff time.Time) (spared sparing, err error) {
	if len(held) == 0 {
		return spared, nil
	}
	var runs []int64
	for _, run := range slices.Sorted(maps.Keys(held)) {
		runs = append(runs, int64(run))
	}
	filter := elastic.And(elastic.Terms(elastic.Run, runs...), elastic.During(elastic.Time, time.Time{}, cutoff))
	if spared.nodes, err = j.Archive.Count(ctx, format.KindDueNode, filter); err == nil {
		spared.links, err = j.Archive.Count(ctx, format.KindRelationship, filter)
	}
	return spared, err
}

// passGuards returns a *archival.Refusal, or sets the run's budget.
func (r *run) passGuards(ctx context.Context) error {
	nodes, links, err := r.source.Matched(ctx, math.MaxInt64)
	if err != nil {
		return err
	}
	r.note(func(s *runState) {
		s.Report.Matched, s.Report.MatchedRelationships = nodes, links
		s.NodeBudget, s.Percent = r.budget(nodes)+s.Report.Dependents, r.Settings.MaxDeletePercent
	})
	percent, err := r.weigh(ctx)
	if err != nil {
		return err
	}
	return cmp.Or(firstRefusal(r.judgeAge(r.state().Report.Cutoff), percent), r.checkRights(ctx))
}

// passGuardsAgain holds a run that is resumed amid its purge to the stricter of its earlier and its present limits.
func (r *run) passGuardsAgain(ctx context.Context) error {
	state, limit := r.state(), r.Settings.MaxDeletePercent
	if !state.Stage.purges() {
		return nil
	}
	if err := r.judgeAge(state.Report.Cutoff).Refusal(); err != nil {
		return err
	}
	if state.Percent != 0 && state.Percent <= limit { // format 1 does not store it
		return nil
	}
	percent, err := r.weigh(ctx)
	if err = cmp.Or(err, percent.Refusal()); err != nil {
		return err
	}
	r.note(func(s *runState) {
		s.Percent = limit
		s.NodeBudget = min(s.NodeBudget, r.budget(s.Report.Matched)+s.Report.Dependents)
		s.LinkBudget = min(s.LinkBudget, s.Report.Relationships.Deleted+r.budget(s.Report.MatchedRelationships))
	})
	return nil
}

// weigh gives the percentage guard's verdict on the whole run, with what it has deleted already.
func (r *run) weigh(ctx context.Context) (Verdict, error) {
	report := r.state().Report
	spared, err := r.countHeld(ctx, r.held, report.Cutoff)
	if err != nil {
		return Verdict{}, err
	}
	// Counting the nodes that newer links keep takes a scan, so it is done only where it could change the verdict.
	if !r.judgePercent(&report.Tally, spared).Passes && !r.Settings.CutLinks {
		links, err := r.surveyLinks(ctx, r.stop, r.source)
		if err != nil {
			return Verdict{}, err
		}
		spared.nodes = max(spared.nodes, links.anchored.count())
	}
	return r.judgePercent(&report.Tally, spared), nil
}

func (j Job) checkRights(ctx context.Context) error {
	verdict, err := j.judgeRights(ctx)
	return cmp.Or(err, verdict.Refusal())
}

// judgeRights refuses a login that could delete what it cannot see, or that could not protect the application's writers.
func (j Job) judgeRights(ctx context.Context) (Verdict, error) {
	read := j.Source.Rights
	if j.rights != nil {
		read = j.rights
	}
	rights, err := read(ctx)
	switch obstacles := rights.PurgeObstacles(); {
	case ctx.Err() != nil || neo4jdb.Failed(err, neo4jdb.Unreachable):
		return Verdict{}, cmp.Or(context.Cause(ctx), err)
	case err != nil:
		return Verdict{GuardPrivileges, false, fmt.Sprintf(
			"the login's privileges cannot be read, so it might delete what it cannot see: %v; use a login that may run SHOW USER PRIVILEGES", err)}, nil
	case len(obstacles) > 0:
		return Verdict{GuardPrivileges, false, "this login must not delete: " + strings.Join(obstacles, "; ")}, nil
	}
	return Verdict{GuardPrivileges, true, "the login sees all that it would delete"}, nil
}
