package archival

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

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

// Refusal returns a *Refusal, or nil if the guard passes.
func (v Verdict) Refusal() error {
	if v.Passes {
		return nil
	}
	return &Refusal{v.Guard, v.Reason}
}

func firstRefusal(verdicts ...Verdict) (refusal error) {
	for _, verdict := range verdicts {
		refusal = cmp.Or(refusal, verdict.Refusal())
	}
	return refusal
}

// CheckStore returns a *Refusal if the archive belongs to another store than the source. It writes nothing.
func (j Job) CheckStore(ctx context.Context) error {
	var control Control
	if _, err := j.Archive.Load(ctx, controlID, &control); err != nil {
		return err
	}
	verdict, _, err := j.judgeStore(ctx, &control)
	if err != nil {
		return err
	}
	return verdict.Refusal()
}

// judgeStore also reports whether the archive holds entities of a store that is not the source's.
func (j Job) judgeStore(ctx context.Context, control *Control) (_ Verdict, foreign bool, err error) {
	id := j.Source.StoreID
	if control.Store == id {
		return Verdict{GuardStore, true, "the archive belongs to this source"}, false, nil
	}
	sample, filled, err := j.Archive.AnyStamp(ctx)
	// Without its control record, an archive is known by its documents. One that was only imported has no store yet.
	ours := control.Store == "" && (control.OtherStores || sample.Place.Store == format.StoreOf(id))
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
		j.Archive.Names, id)}, true, nil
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
	if spared.nodes, err = j.Archive.Count(ctx, format.DueNode, filter); err == nil {
		spared.links, err = j.Archive.Count(ctx, format.Link, filter)
	}
	return spared, err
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
