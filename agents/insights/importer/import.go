package importer

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/copier"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// An Import brings an old archive into ours. It only reads Old and Source.
type Import struct {
	Old      archival.ForeignCluster
	Indices  []string          // names, aliases or patterns; none means all that the old archiver wrote
	Archive  archival.Archive  // not needed for a dry run
	Source   *neo4jdb.Database // where to look for ends that were never archived; may be nil
	Settings config.Archive
	Zone     *time.Location
	Meter    *progress.Meter
}

// An importer is an Import under way.
type importer struct {
	Import
	runs.ImportState
	old     oldArchive
	times   when.Reader
	session *runs.Session // nil in a dry run
	writer  *copier.Writer
	keys    format.Keys
	// hasLiveRuns says that the archive may hold what was copied from the source.
	hasLiveRuns bool
}

func (i Import) open(ctx context.Context) (*importer, error) {
	if !slices.Equal(i.Settings.Keys[format.AnyLabel], []string{uuidKey}) {
		return nil, usererror.Invalid("archive.keys", "later runs know imported nodes by their uuid",
			`give "*" the key [uuid], which is the default`)
	}
	old, err := i.discover(ctx)
	if err != nil {
		return nil, err
	}
	im := &importer{Import: i, old: old, times: when.Reader{Zone: i.Zone}}
	if at := slices.IndexFunc(i.Settings.Rules, func(r config.Rule) bool { return r.Time == timeKey }); at >= 0 {
		im.times = i.Settings.Rules[at].Reader(i.Zone)
	}
	im.Report = runs.Report{
		State:   runs.Running,
		Started: time.Now().UTC(),
		Tally:   runs.NewTally(),
		Import: &runs.ImportReport{
			Indices:  map[string]int64{},
			Indexes:  []format.IndexDefinition{},
			Problems: []string{},
		},
	}
	for _, index := range old.indices {
		im.ImportState.Indices = append(im.ImportState.Indices, index.name)
	}
	for _, index := range old.definitions {
		if err := im.readDefinitions(ctx, index); err != nil {
			return nil, err
		}
	}
	return im, nil
}

// DryRun reads the old archive and counts what it holds. It neither needs nor touches another server.
func (i Import) DryRun(ctx context.Context) (*runs.Report, error) {
	im, err := i.open(ctx)
	if err == nil {
		err = im.readIndices(ctx)
	}
	if err != nil {
		return nil, err
	}
	im.Report.Finish()
	return &im.Report, nil
}

// Run imports what the archive lacks, and resumes an import of the same indices.
func (i Import) Run(ctx context.Context) (*runs.Report, error) {
	im, err := i.open(ctx)
	if err != nil {
		return nil, err
	}
	if err := i.Archive.CheckHealth(ctx); err != nil {
		return nil, err
	}
	im.session, err = runs.Open(ctx, i.Archive, i.Settings.Lease.Duration(), i.Meter)
	if err != nil {
		return nil, err
	}
	defer im.session.Release()
	ctx, cancel := im.session.Bind(ctx)
	defer cancel(nil)
	if err := im.work(ctx); err != nil {
		return nil, fmt.Errorf("%w; the same command resumes", err)
	}
	im.Report.Finish()
	if err := im.recount(ctx, &im.Report); err != nil {
		return nil, err
	}
	if err := im.session.Finish(ctx, &im.Report); err != nil {
		return nil, err
	}
	return &im.Report, nil
}

func (im *importer) work(ctx context.Context) error {
	if err := im.Archive.Refresh(ctx); err != nil {
		return err
	}
	im.session.Read(func(c *runs.Control) { im.hasLiveRuns = c.Store != "" })
	if !im.resume() {
		if err := im.start(ctx); err != nil {
			return err
		}
	}
	im.writer = &copier.Writer{Archive: im.Archive, Run: im.Report.Run}
	if err := im.saveDefinitions(ctx); err != nil {
		return err
	}
	return im.readIndices(ctx)
}

// resume goes on with an unfinished import of the same indices, and reports whether there is one.
func (im *importer) resume() bool {
	sameIndices := func(c *runs.Control) bool { return slices.Equal(c.Tasks.Importing.Indices, im.ImportState.Indices) }
	if !im.session.Resume(runs.KindImport, sameIndices) {
		return false
	}
	im.session.Read(func(c *runs.Control) { im.ImportState = *c.Tasks.Importing.Clone() })
	slog.Info("resuming", "run", im.Report.Run)
	return true
}

// start files an unfinished import as abandoned, and begins a new one.
func (im *importer) start(ctx context.Context) error {
	if earlier := im.session.Report(runs.KindImport); earlier != nil {
		earlier.State = runs.Abandoned
		if err := im.recount(ctx, earlier); err != nil {
			return err
		}
		if err := runs.File(ctx, im.Archive, earlier); err != nil {
			return err
		}
	}
	before, err := im.Archive.CountAll(ctx)
	if err != nil {
		return err
	}
	im.Report.DocumentsBefore = new(before.Total())
	_, err = im.session.Start(runs.KindImport, func(c *runs.Control, empty runs.Report) {
		im.Report.Run = empty.Run
		c.OtherStores = true
		im.store(c)
	})
	return err
}

// store puts a copy of the state into the control record, which another goroutine saves.
func (im *importer) store(c *runs.Control) { c.Tasks.Importing = im.Clone() }

// recount takes what was written from the archive itself, so that a kill does not change the figures.
func (im *importer) recount(ctx context.Context, report *runs.Report) error {
	im.Meter.Begin(string(runs.StageFileReport), 0, 0)
	if err := im.Archive.Refresh(ctx); err != nil {
		return err
	}
	written, err := im.Archive.CountWrittenByMonth(ctx, report.Run)
	if err != nil {
		return err
	}
	indices, err := im.Archive.Indices(ctx)
	if err != nil {
		return err
	}
	forEach(&report.Tally, func(c *runs.Counts) { c.Written = 0 })
	for _, index := range indices {
		if count := written[index.Name].Count; count > 0 && index.Key.Kind != format.KindContextNode {
			report.Count(index.Key, runs.Counts{Written: count})
		}
	}
	forEach(&report.Tally, func(c *runs.Counts) { c.Unchanged = max(0, c.Due-c.Written-c.NotArchivable) })
	report.Import.Placeholders, err = im.Archive.CountUnlabelledContextNodes(ctx, report.Run)
	return err
}
