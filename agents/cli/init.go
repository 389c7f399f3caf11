package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/app"
	"github.com/coldgraph/coldgraph/agents/setup"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/probe"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// A settingFlag is a flag of init that gives the value of a setting.
type settingFlag struct {
	name    string
	setting string
	usage   string
}

// initFlags are the settings that init takes as flags. None is a secret.
var initFlags = []settingFlag{
	{name: "neo4j-url", setting: "neo4j.url", usage: "the source's `URL` (default bolt://localhost:7687)"},
	{name: "neo4j-user", setting: "neo4j.user", usage: "the source's `user` (default neo4j)"},
	{name: "neo4j-database", setting: "neo4j.database", usage: "the source `database` (default the server's)"},
	{
		name:    "elasticsearch-url",
		setting: "elasticsearch.url",
		usage:   "the archive's `URL` (default http://localhost:9200)",
	},
	{
		name:    "prefix",
		setting: "elasticsearch.prefix",
		usage:   "the `prefix` of the archive's indices (default coldgraph)",
	},
	{name: "timezone", setting: "timezone", usage: "the `zone` of times without an offset (default UTC)"},
	{name: "older-than", setting: "archive.older_than", usage: "write this `age` as the cutoff"},
	{name: "before", setting: "archive.before", usage: "write this `date` as the cutoff"},
}

type initOptions struct {
	values      map[string]*string // of initFlags, by name
	cutoffGiven bool
}

func newInitCommand(p *program) *cobra.Command {
	options := initOptions{values: map[string]*string{}}
	command := &cobra.Command{
		Use:   "init",
		Short: "Look at the source, and write a commented coldgraph.yaml",
		Long: "Looks at the source, and writes a settings file with a rule for each label and type " +
			"that is over once it is old.\n" +
			"It checks each such rule on all of the data, which takes a while on a large graph. " +
			"It only reads the source,\nnever overwrites a file, and writes no password.\n\n" +
			"The password comes from COLDGRAPH_NEO4J_PASSWORD or COLDGRAPH_NEO4J_PASSWORD_FILE.",
		Example: "  coldgraph init --neo4j-url bolt://graph.internal:7687 --older-than 2y",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			options.cutoffGiven = command.Flags().Changed("older-than") || command.Flags().Changed("before")
			return runInit(command.Context(), p, options)
		},
	}
	for _, flag := range initFlags {
		options.values[flag.name] = command.Flags().String(flag.name, "", flag.usage)
	}
	command.MarkFlagsMutuallyExclusive("older-than", "before")
	return command
}

func runInit(ctx context.Context, p *program, options initOptions) error {
	settings, err := options.settings()
	if err != nil {
		return err
	}
	path := cmp.Or(p.configPath, os.Getenv(config.Variable("config")), config.DefaultFile)
	if err := setup.CheckNew(path); err != nil {
		return explainUnwritable(path, err)
	}
	survey, err := surveySource(ctx, p, settings)
	if err != nil {
		return err
	}
	result, err := setup.Write(path, settings, survey)
	if err != nil {
		return explainUnwritable(path, err)
	}
	return p.printResult(result, func(w io.Writer) { setup.Summarize(w, result, settings) })
}

// settings reads the environment and the flags, and no file. Each flag is passed as the variable of its setting, so
// that both are checked alike.
func (o initOptions) settings() (*config.Config, error) {
	environ := os.Environ()
	if o.cutoffGiven {
		// Either flag replaces both variables. Of two entries for a variable, the later one counts.
		environ = append(environ, config.Variable("archive.older_than")+"=", config.Variable("archive.before")+"=")
	}
	flagOfVariable := map[string]string{}
	for _, flag := range initFlags {
		if value := *o.values[flag.name]; value != "" {
			variable := config.Variable(flag.setting)
			environ = append(environ, variable+"="+value)
			flagOfVariable[variable] = "--" + flag.name
		}
	}

	settings, err := config.Parse(nil, environ)
	if invalid, ok := errors.AsType[*usererror.Error](err); ok {
		if flag, fromFlag := flagOfVariable[invalid.Origin.Variable]; fromFlag {
			invalid.Origin = usererror.Origin{}
			invalid.Setting = flag
		}
	}
	return settings, err
}

func surveySource(ctx context.Context, p *program, settings *config.Config) (*probe.Survey, error) {
	source, err := app.OpenSource(ctx, settings.Neo4j)
	if neo4jdb.Failed(err, neo4jdb.Denied) && settings.Neo4j.Password == "" {
		return nil, usagef("Neo4j at %s asks for a login; set %s",
			settings.Neo4j.URL, config.Variable("neo4j.password"))
	}
	if err != nil {
		return nil, err
	}
	defer source.Close()

	meter := &progress.Meter{}
	stopProgress := p.console.showProgress(meter.Read)
	defer stopProgress()
	return probe.SurveyGraph(ctx, source, settings.Zone(), meter)
}

func explainUnwritable(path string, err error) error {
	if errors.Is(err, fs.ErrExist) {
		return usagef("%s exists, and init never overwrites; move it, or name another file with --config", path)
	}
	return usagef("%w; name a file that can be written with --config", err)
}
