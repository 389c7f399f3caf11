package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/archival/audit"
	"github.com/coldgraph/coldgraph/archival/lifecycle"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/config/when"
)

type expireOptions struct {
	removalFlags
	before           string
	maxDeletePercent float64

	// given reports whether a flag was on the command line, even if empty.
	given func(flag string) bool
}

func newExpireCommand(p *program) *cobra.Command {
	var options expireOptions
	command := &cobra.Command{
		Use:   "expire",
		Short: "Remove from the archive what is older than archive.keep_for, for good",
		Long: "Removes the old nodes and relationships, and the versions of the context that no remaining range " +
			"needs. It spares\nwhat a legal hold covers. Later runs do not copy again what has expired.\n\n" +
			"Stop it at any moment: the same command resumes.",
		Example: "  coldgraph expire --dry-run\n" +
			"  coldgraph expire --before 2015",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return runExpire(command.Context(), p, options)
		},
	}
	options.register(command)
	flags := command.Flags()
	options.given = flags.Changed
	flags.StringVar(&options.before, "before", "",
		"remove what is dated before this `date`, such as 2015, in place of archive.keep_for")
	flags.Float64Var(&options.maxDeletePercent, "max-delete-percent", 0,
		"remove at most this `percent` of the archive (default archive.max_delete_percent, 25)")
	return command
}

// parse lays the flags over the settings, and returns the time before which data expires.
func (o *expireOptions) parse(settings *config.Config) (time.Time, error) {
	if o.given("max-delete-percent") {
		settings.Archive.MaxDeletePercent = o.maxDeletePercent
	}
	if err := validateFlags(settings); err != nil {
		return time.Time{}, err
	}
	if !o.given("before") {
		if settings.Archive.KeepFor.IsZero() {
			return time.Time{}, usagef("nothing says what has expired; " +
				"set archive.keep_for, such as 10y, or pass --before")
		}
		return settings.Archive.ExpiresBefore(time.Now(), settings.Zone()), nil
	}
	period, err := when.ParseDate(o.before, settings.Zone())
	if err != nil {
		return time.Time{}, usagef("--before: %w", err)
	}
	if period.Start.After(time.Now()) {
		return time.Time{}, usagef("--before: %.40q is in the future; give the first date that is to stay", o.before)
	}
	return period.Start, nil
}

func runExpire(ctx context.Context, p *program, options expireOptions) error {
	settings, err := p.loadSettings()
	if err != nil {
		return err
	}
	before, err := options.parse(settings)
	if err != nil {
		return err
	}
	return withRemovalClient(ctx, p, settings, options.removalFlags, func(client *removalClient) error {
		preview := func(ctx context.Context) (*lifecycle.Record, error) { return client.PreviewExpiry(ctx, before) }
		remove := func(ctx context.Context) (*lifecycle.Record, error) { return client.Expire(ctx, before) }
		detail := "before " + when.Describe(before, settings.Zone())
		record, err := client.run(ctx, preview, client.logged(audit.Expire, detail, remove))
		// The same command, repeated after a kill, finds nothing left once it has finished the earlier one.
		if earlier := client.lastFinished(lifecycle.Expiry); err == nil && record.Documents == 0 && earlier != nil {
			record = earlier
		}
		return client.print(record, err)
	})
}
