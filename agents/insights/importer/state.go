package importer

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/loss"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// newState returns the state of an import that has read nothing yet.
func newState(old oldArchive) runs.ImportState {
	var state runs.ImportState
	for _, index := range old.indices {
		state.Indices = append(state.Indices, index.name)
	}
	state.Report = runs.Report{
		State:   runs.Running,
		Started: time.Now().UTC(),
		Tally:   runs.NewTally(),
		Import: &runs.ImportReport{
			Indices:  map[string]int64{},
			Indexes:  []format.IndexDefinition{},
			Problems: []string{},
		},
	}
	return state
}

// storeState puts a copy of the state into the control record, which another goroutine saves.
func (im *importer) storeState(control *runs.Control) { control.Tasks.Importing = im.state.Clone() }

// resumeOrStartRun goes on with an unfinished import of the same indices if it can, and otherwise starts a new one.
func (im *importer) resumeOrStartRun(ctx context.Context) error {
	hasSameIndices := func(control *runs.Control) bool {
		return slices.Equal(control.Tasks.Importing.Indices, im.state.Indices)
	}
	resumed := im.session.Resume(runs.KindImport, hasSameIndices)
	if resumed {
		im.session.Read(func(control *runs.Control) { im.state = *control.Tasks.Importing.Clone() })
		slog.Info("resuming", "run", im.state.Report.Run)
		return nil
	}
	if err := im.abandonUnfinishedRun(ctx); err != nil {
		return err
	}
	return im.startRun(ctx)
}

// abandonUnfinishedRun files the report of an earlier import that cannot be resumed, if there is one.
func (im *importer) abandonUnfinishedRun(ctx context.Context) error {
	earlier := im.session.Report(runs.KindImport)
	if earlier == nil {
		return nil
	}
	earlier.State = runs.Abandoned
	if err := im.recount(ctx, earlier); err != nil {
		return err
	}
	return runs.File(ctx, im.Archive, earlier)
}

func (im *importer) startRun(ctx context.Context) error {
	before, err := im.Archive.CountAll(ctx)
	if err != nil {
		return err
	}
	im.state.Report.DocumentsBefore = new(before.Total())
	_, err = im.session.Start(runs.KindImport, func(control *runs.Control, empty runs.Report) {
		im.state.Report.Run = empty.Run
		im.state.Report.Upgrade = empty.Upgrade
		control.OtherStores = true // what is imported has a store of its own
		im.storeState(control)
	})
	return err
}

// finishRun files the report, and drops the state.
func (im *importer) finishRun(ctx context.Context) (*runs.Report, error) {
	report := &im.state.Report
	report.Finish()
	if err := im.recount(ctx, report); err != nil {
		return nil, err
	}
	filed, err := im.session.Finish(ctx, report)
	if !filed {
		return nil, err
	}
	loss.Settle(ctx, im.session)
	return report, err
}
