package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

const rewoundUsage = "confirm that this is the source, though it went back to a backup or lost its _Coldgraph node"

// jobFlags are the flags that plan and archive share.
type jobFlags struct {
	before, olderThan, maxDuration, newStore string
	maxPercent                               float64
	rewound                                  bool
	labels                                   []string
}

func (f *jobFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.before, "before", "", "what is dated before this `date` is due, such as 2023-01-01 or 2023; replaces every configured cutoff")
	flags.StringVar(&f.olderThan, "older-than", "", "what is older than this `age` is due, such as 90d or 2y; replaces every configured cutoff")
	flags.StringArrayVar(&f.labels, "label", nil, "only nodes with this `label`, or relationships of this type, are due; repeatable")
	flags.Float64Var(&f.maxPercent, "max-delete-percent", 0, "delete at most this `percent` of what the rules match (default archive.max_delete_percent, 25)")
	flags.StringVar(&f.maxDuration, "max-duration", "", "stop after this `age`, such as 4h; the same command resumes")
	flags.StringVar(&f.newStore, "new-store", "", "confirm that the store with this `id` is the archived graph, rebuilt")
	flags.BoolVar(&f.rewound, "rewound", false, rewoundUsage)
	command.MarkFlagsMutuallyExclusive("before", "older-than")
}

// jobFlagOfSetting names the flag that overrides a setting, so that an error blames what the user typed.
var jobFlagOfSetting = map[string]string{
	"archive.before":             "--before",
	"archive.older_than":         "--older-than",
	"archive.max_duration":       "--max-duration",
	"archive.max_delete_percent": "--max-delete-percent",
}

// apply lays the flags over the settings, and makes sure that every rule then has a cutoff.
func (f *jobFlags) apply(command *cobra.Command, settings *config.Config) (err error) {
	given, archive := command.Flags().Changed, &settings.Archive
	var olderThan when.Age
	// An empty value is an error, and not the configured cutoff: it is what a script passes for an unset variable.
	if given("before") {
		if _, err := when.ParseDate(f.before, settings.Zone()); err != nil {
			return usagef("--before: %w", err)
		}
	}
	if given("older-than") {
		if olderThan, err = when.ParseAge(f.olderThan); err != nil {
			return usagef("--older-than: %w", err)
		}
	}
	archive.SetCutoff(f.before, olderThan)
	if given("max-duration") {
		if archive.MaxDuration, err = when.ParseAge(f.maxDuration); err != nil {
			return usagef("--max-duration: %w", err)
		}
	}
	if given("max-delete-percent") {
		archive.MaxDeletePercent = f.maxPercent
	}
	if err := settings.Validate(); err != nil {
		fault := usererror.From(err)
		fault.Setting = cmp.Or(jobFlagOfSetting[fault.Setting], fault.Setting)
		return fault
	}
	return runs.CheckCutoffs(settings.Archive, settings.Zone())
}

// openJob connects to both servers. The caller closes them.
func (a *app) openJob(command *cobra.Command, flags *jobFlags) (runs.Job, servers, error) {
	settings, err := a.settings()
	if err == nil {
		err = flags.apply(command, settings)
	}
	if err != nil {
		return runs.Job{}, servers{}, err
	}
	s, err := connect(command.Context(), settings)
	job := s.job(settings)
	job.Labels, job.NewStore, job.Rewound = flags.labels, flags.newStore, flags.rewound
	return job, s, err
}

// job is the run that the settings describe. It does not delete.
func (s servers) job(settings *config.Config) runs.Job {
	return runs.Job{Source: s.source, Archive: s.archive, Settings: settings.Archive, Zone: settings.Zone(), Meter: &progress.Meter{}}
}
