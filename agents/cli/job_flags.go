package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/app"
	"github.com/coldgraph/coldgraph/archival/job"
	"github.com/coldgraph/coldgraph/archival/rules"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// jobFlags are the flags that plan and archive share. They say what is due, and how much a run may do.
type jobFlags struct {
	sourceFlags
	before           string
	olderThan        string
	labels           []string
	maxDeletePercent float64
	maxDuration      string

	// given reports whether a flag was on the command line, even if empty.
	given func(flag string) bool
}

// jobFlagOfSetting names the flag that overrides a setting, so that an error blames what the user typed.
var jobFlagOfSetting = map[string]string{
	"archive.before":             "--before",
	"archive.older_than":         "--older-than",
	"archive.max_duration":       "--max-duration",
	"archive.max_delete_percent": "--max-delete-percent",
}

func (f *jobFlags) register(command *cobra.Command) {
	f.sourceFlags.register(command)
	flags := command.Flags()
	f.given = flags.Changed
	flags.StringVar(&f.before, "before", "",
		"what is dated before this `date` is due, such as 2023-01-01 or 2023; replaces every configured cutoff")
	flags.StringVar(&f.olderThan, "older-than", "",
		"what is older than this `age` is due, such as 90d or 2y; replaces every configured cutoff")
	flags.StringArrayVar(&f.labels, "label", nil,
		"only nodes with this `label`, or relationships of this type, are due; repeatable")
	flags.Float64Var(&f.maxDeletePercent, "max-delete-percent", 0,
		"delete at most this `percent` of what the rules match (default archive.max_delete_percent, 25)")
	flags.StringVar(&f.maxDuration, "max-duration", "",
		"stop after this `age`, such as 4h; the same command resumes")
	command.MarkFlagsMutuallyExclusive("before", "older-than")
}

// override lays the flags over the settings, and makes sure that every rule then has a cutoff.
func (f *jobFlags) override(settings *config.Config) error {
	if err := f.overrideCutoff(settings); err != nil {
		return err
	}
	if f.given("max-duration") {
		maxDuration, err := when.ParseAge(f.maxDuration)
		if err != nil {
			return usagef("--max-duration: %w", err)
		}
		settings.Archive.MaxDuration = maxDuration
	}
	if f.given("max-delete-percent") {
		settings.Archive.MaxDeletePercent = f.maxDeletePercent
	}
	if err := validateFlags(settings); err != nil {
		return err
	}
	return rules.CheckCutoffs(settings.Archive, settings.Zone())
}

// validateFlags checks settings over which flags were laid. They were valid when they were loaded, so a flag is to
// blame.
func validateFlags(settings *config.Config) error {
	err := settings.Validate()
	if err == nil {
		return nil
	}
	invalid := usererror.From(err)
	if flag, isFlag := jobFlagOfSetting[invalid.Setting]; isFlag {
		invalid.Setting = flag
	}
	return invalid
}

// overrideCutoff refuses an empty --before or --older-than. That is what a script passes for an unset variable, and it
// must not fall back to the configured cutoff.
func (f *jobFlags) overrideCutoff(settings *config.Config) error {
	if f.given("before") {
		if _, err := when.ParseDate(f.before, settings.Zone()); err != nil {
			return usagef("--before: %w", err)
		}
	}
	var olderThan when.Age
	if f.given("older-than") {
		var err error
		olderThan, err = when.ParseAge(f.olderThan)
		if err != nil {
			return usagef("--older-than: %w", err)
		}
	}
	settings.Archive.SetCutoff(f.before, olderThan)
	return nil
}

// openJob connects to both servers, and returns the job that the settings and the flags describe. The caller closes
// the servers.
func openJob(ctx context.Context, p *program, flags jobFlags) (job.Job, app.Servers, error) {
	settings, err := p.loadSettings()
	if err != nil {
		return job.Job{}, app.Servers{}, err
	}
	if err := flags.override(settings); err != nil {
		return job.Job{}, app.Servers{}, err
	}
	servers, err := app.Connect(ctx, settings)
	if err != nil {
		return job.Job{}, app.Servers{}, err
	}
	archiveJob := servers.ArchiveJob(settings)
	archiveJob.Labels = flags.labels
	archiveJob.NewStore = flags.newStore
	archiveJob.Rewound = flags.rewound
	return archiveJob, servers, nil
}
