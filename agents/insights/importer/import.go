package importer

import (
	"context"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/copier"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/holders"
	"github.com/coldgraph/coldgraph/archival/identity"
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
	Source   *neo4jdb.Database // where to look for neighbours that were never archived; may be nil
	Settings config.Archive
	Zone     *time.Location
	Meter    *progress.Meter
}

// An importer is an Import under way.
type importer struct {
	Import
	old   oldArchive
	times when.Reader      // reads the old documents' times
	state runs.ImportState // the report and the cursor, from which a later process resumes

	// A dry run leaves these fields zero.
	session *runs.Session
	writer  *copier.Writer
	keys    format.Keys
	// mayHaveCopies says that runs may have copied entities from the source into the archive.
	mayHaveCopies bool
}

// Run imports what the archive lacks, and resumes an import of the same indices.
func (i Import) Run(ctx context.Context) (*runs.Report, error) {
	im, err := i.prepare(ctx)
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

	if err := im.importAll(ctx); err != nil {
		return nil, usererror.WithHint(err, "the same command resumes")
	}
	return im.finishRun(ctx)
}

// DryRun reads the old archive and counts what it holds. It neither needs nor touches another server.
func (i Import) DryRun(ctx context.Context) (*runs.Report, error) {
	im, err := i.prepare(ctx)
	if err != nil {
		return nil, err
	}
	if err := im.importIndices(ctx); err != nil {
		return nil, err
	}
	im.state.Report.Finish()
	return &im.state.Report, nil
}

func (im *importer) isDryRun() bool { return im.session == nil }

// prepare checks the settings, finds the old indices, and reads the definitions in them. It writes nothing.
func (i Import) prepare(ctx context.Context) (*importer, error) {
	if !slices.Equal(i.Settings.Keys[format.AnyLabel], []string{uuidKey}) {
		return nil, usererror.Invalid("archive.keys", "later runs know imported nodes by their uuid",
			`give "*" the key [uuid], which is the default`)
	}
	old, err := i.discover(ctx)
	if err != nil {
		return nil, err
	}
	im := &importer{Import: i, old: old, times: i.timeReader(), state: newState(old)}
	for _, index := range old.definitions {
		if err := im.readDefinitions(ctx, index); err != nil {
			return nil, err
		}
	}
	return im, nil
}

// timeReader reads times as the first rule for the Insights time property does, so that an import and a run agree.
func (i Import) timeReader() when.Reader {
	for _, rule := range i.Settings.Rules {
		if rule.Time == timeKey {
			return rule.Reader(i.Zone)
		}
	}
	return when.Reader{Zone: i.Zone}
}

// importAll does all the writing, but for the report.
func (im *importer) importAll(ctx context.Context) error {
	if err := im.Archive.Refresh(ctx); err != nil {
		return err
	}
	if err := im.upgradeArchive(ctx); err != nil {
		return err
	}
	im.session.Read(func(control *runs.Control) { im.mayHaveCopies = control.Store != "" })
	if err := im.resumeOrStartRun(ctx); err != nil {
		return err
	}
	run := im.state.Report.Run
	im.writer = &copier.Writer{
		Archive: im.Archive,
		Holders: holders.ForImport(im.Archive, run),
		Judge:   identity.NewJudge(nil, nil, nil), // An imported id says all, so there is no source to ask.
		Run:     run,
	}
	if err := im.saveDefinitions(ctx); err != nil {
		return err
	}
	return im.importIndices(ctx)
}
