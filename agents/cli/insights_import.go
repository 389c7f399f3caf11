package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/agents/insights/importer"
	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/config"
)

type importOptions struct {
	url, user, caFile string
	indices           []string
	dryRun, noSource  bool
}

func (a *app) insightsImportCommand() *cobra.Command {
	var options importOptions
	command := &cobra.Command{
		Use:   "import --from-url URL",
		Short: "Copy the archive that Insights wrote into coldgraph's",
		Long: "Reads the indices of the Neo4jArchival agent, and stores their nodes, relationships and index definitions like\n" +
			"any others. It changes neither the old indices nor the source. The same command resumes, and a repeat adds nothing.\n\n" +
			"The password for --from-user comes from " + importer.PasswordVariable + ", or " + importer.PasswordVariable + "_FILE.",
		Example: "  coldgraph insights import --from-url http://localhost:9200 --dry-run",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return a.runImport(command.Context(), options) },
	}
	flags := command.Flags()
	flags.StringVar(&options.url, "from-url", "", "the `URL` of the Elasticsearch that holds the old archive")
	flags.StringVar(&options.user, "from-user", "", "the `user` there")
	flags.StringVar(&options.caFile, "from-ca-file", "", "a PEM `file` with the authority that signed its certificate")
	flags.StringArrayVar(&options.indices, "index", nil, "import only this old `index`; repeatable")
	flags.BoolVar(&options.dryRun, "dry-run", false, "only read and count the old archive")
	flags.BoolVar(&options.noSource, "no-source", false, "do not look in Neo4j for the ends that were never archived")
	_ = command.MarkFlagRequired("from-url")
	return command
}

// connectOld holds the old cluster's settings to the rules for the archive's, and shares none of them.
func (o importOptions) connectOld(ctx context.Context) (*elastic.ForeignCluster, error) {
	if o.url == "" {
		return nil, usagef("--from-url is empty; write it as in http://localhost:9200")
	}
	flags := config.Names{
		URL:      "--from-url",
		User:     "--from-user",
		Password: importer.PasswordVariable,
		CAFile:   "--from-ca-file",
	}
	settings, err := config.ElasticsearchFromFlags(flags, o.url, o.user, o.caFile, os.Environ())
	if err != nil {
		return nil, importer.AboutOldCluster(err)
	}
	old, err := elastic.ConnectForeign(ctx, settings)
	return old, importer.AboutOldCluster(err)
}

func (a *app) runImport(ctx context.Context, options importOptions) error {
	settings, err := a.settings()
	if err != nil {
		return err
	}
	job := importer.Import{Indices: options.indices, Settings: settings.Archive, Zone: settings.Zone(), Meter: &progress.Meter{}}
	old, err := options.connectOld(ctx)
	if err != nil {
		return err
	}
	defer old.Close()
	job.Old = old
	run := importer.Import.DryRun
	if !options.dryRun {
		archive, err := elastic.Connect(ctx, settings.Elasticsearch)
		if err != nil {
			return err
		}
		defer archive.Close()
		job.Archive = archive
		run = importer.Import.Run
	}
	if !options.dryRun && !options.noSource {
		if job.Source, err = neo4jdb.Connect(ctx, settings.Neo4j); err != nil {
			return fmt.Errorf("%w; or pass --no-source, and ends that were never archived keep only their uuid and time", err)
		}
		defer job.Source.Close()
	}
	stop := a.watch(job.Meter.Read)
	report, err := run(job, ctx)
	stop()
	if err != nil {
		return err
	}
	if left := render.LeftOutOfImport(report); left > 0 {
		err = incompletef("of the old archive, %s could not be read or stored; keep the old indices, and see what the report names", render.Counted(left, "item"))
	}
	return cmp.Or(err, a.result(report, func(w io.Writer) { render.ImportReport(w, report) }))
}
