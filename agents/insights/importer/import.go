package importer

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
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

// importState is all that an import needs in order to resume. Indices are read in their order, each by the sequence
// in which it was written.
type importState struct {
	Report  runs.Report `json:"report"`
	Indices []string    `json:"indices"`
	Index   int         `json:"index"`
	Cursor  int64       `json:"cursor"`
}

// An importer is an Import under way.
type importer struct {
	Import
	importState
	old    oldArchive
	times  when.Reader
	lease  *runs.Lease // nil in a dry run
	writer *runs.Writer
	keys   format.Keys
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
	im.Report = runs.Report{State: runs.Running, Started: time.Now().UTC(), Tally: runs.NewTally(), Import: &runs.ImportReport{
		Indices: map[string]int64{}, Indexes: []format.IndexDefinition{}, Problems: []string{},
	}}
	for _, index := range old.indices {
		im.importState.Indices = append(im.importState.Indices, index.name)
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
	im.Report.State, im.Report.Finished = runs.Finished, time.Now().UTC()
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
	if im.lease, err = runs.Acquire(ctx, i.Archive, i.Settings.Lease.Duration()); err != nil {
		return nil, err
	}
	defer im.lease.Release()
	ctx, cancel := im.lease.Bind(ctx)
	defer cancel(nil)
	for _, step := range []func(context.Context) error{i.Archive.Refresh, im.begin, im.saveDefinitions, im.readIndices} {
		if err := step(ctx); err != nil {
			return nil, fmt.Errorf("%w; the same command resumes", err)
		}
	}
	im.Report.State, im.Report.Finished = runs.Finished, time.Now().UTC()
	if err := im.file(ctx, &im.Report); err != nil {
		return nil, err
	}
	return &im.Report, im.lease.Commit(func(c *runs.Control) { delete(c.Tasks, runs.ImportTask) })
}

// begin resumes the unfinished import, or starts one.
func (im *importer) begin(ctx context.Context) (err error) {
	var earlier importState
	var lastRun format.RunID
	im.lease.Read(func(c *runs.Control) {
		if lastRun, im.hasLiveRuns = c.LastRun, c.Store != ""; c.Tasks[runs.ImportTask] != nil {
			err = json.Unmarshal(c.Tasks[runs.ImportTask], &earlier)
		}
	})
	switch {
	case err != nil:
		return fmt.Errorf("read the state of the last import: %w", err)
	case earlier.Report.Run == 0:
	// Versions are ordered by run, so a run cannot go on once a later one has written.
	case earlier.Report.Run == lastRun && slices.Equal(earlier.Indices, im.importState.Indices):
		slog.Info("resuming", "run", lastRun)
		im.importState, im.writer = earlier, &runs.Writer{Archive: im.Archive, Run: lastRun}
		return nil
	default:
		earlier.Report.State = runs.Abandoned
		if err := im.file(ctx, &earlier.Report); err != nil {
			return err
		}
	}
	before, err := im.Archive.CountAll(ctx)
	if err != nil {
		return err
	}
	im.Report.DocumentsBefore = new(before.Total())
	return im.lease.Commit(func(c *runs.Control) {
		im.Report.Run, c.OtherStores = c.NextRun(), true
		im.writer = &runs.Writer{Archive: im.Archive, Run: im.Report.Run}
		im.store(c)
	})
}

func (im *importer) store(c *runs.Control) {
	if c.Tasks == nil {
		c.Tasks = map[string]json.RawMessage{}
	}
	c.Tasks[runs.ImportTask], _ = json.Marshal(im.importState) // plain values, which cannot fail
}

// file takes what was written from the archive itself, so that a kill does not change the figures.
func (im *importer) file(ctx context.Context, report *runs.Report) error {
	im.Meter.Begin("writing the receipt", 0, 0)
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
	if report.Import.Placeholders, err = im.Archive.CountUnlabelledContextNodes(ctx, report.Run); err != nil {
		return err
	}
	return runs.File(ctx, im.Archive, report)
}
