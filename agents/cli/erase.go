package cli

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/archival/audit"
	"github.com/coldgraph/coldgraph/archival/lifecycle"
	"github.com/coldgraph/coldgraph/archival/subject"
	"github.com/coldgraph/coldgraph/internal/words"
)

type eraseOptions struct {
	removalFlags
	subject subjectFlags
	redact  []string
	reason  string
	// redactGiven tells an empty --redact, as a script passes for an unset variable, from none.
	redactGiven bool
}

func newEraseCommand(p *program) *cobra.Command {
	var options eraseOptions
	command := &cobra.Command{
		Use:   "erase --subject Label:key=value --reason TEXT",
		Short: "Remove one subject from the archive, or some of its properties, for good",
		Long: "Removes every version of the subject, of what --along reaches from it, and of their relationships. " +
			"With --redact it\n" +
			"removes only those properties from them. It then has Elasticsearch drop the documents from its disk, " +
			"and rebuilds\nthe snapshots that held them.\n\n" +
			"It does not change the source: delete the data there first. Stop it at any moment: " +
			"the same command resumes.",
		Example: "  coldgraph erase --subject Customer:id=4711 --redact name,email --reason 'request 2024-117'\n" +
			"  coldgraph erase --subject Customer:id=4711 --along '-OWNS->-SENT->' --reason 'request 2024-118' " +
			"--dry-run",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			options.redactGiven = command.Flags().Changed("redact")
			return runErase(command.Context(), p, options)
		},
	}
	options.subject.register(command)
	options.register(command)
	flags := command.Flags()
	flags.StringSliceVar(&options.redact, "redact", nil, "remove only these `properties`, parted by commas")
	flags.StringVar(&options.reason, "reason", "", "`text` for the record, such as the number of the request")
	_ = command.MarkFlagRequired("subject")
	_ = command.MarkFlagRequired("reason")
	return command
}

// parse returns a request that lacks its Selection, and the subjects from which that follows.
func (o *eraseOptions) parse() (request lifecycle.ErasureRequest, subjects subject.Request, err error) {
	for _, name := range o.redact {
		request.Redact = append(request.Redact, strings.TrimSpace(name))
	}
	if o.redactGiven && (len(request.Redact) == 0 || slices.Contains(request.Redact, "")) {
		return request, subjects, usagef("--redact: a name is empty; write properties as in name,email")
	}
	subjects, err = o.subject.request()
	if err != nil {
		return request, subjects, err
	}
	// Namesakes are erased only if a person has seen how many they are.
	subjects.Unambiguous = o.yes && !o.dryRun
	request.Keys = subjects.Keys
	request.Reason, err = parseReason(o.reason, request.Keys)
	return request, subjects, err
}

func runErase(ctx context.Context, p *program, options eraseOptions) error {
	request, subjects, err := options.parse()
	if err != nil {
		return err
	}
	settings, err := p.loadSettings()
	if err != nil {
		return err
	}
	return withRemovalClient(ctx, p, settings, options.removalFlags, func(client *removalClient) error {
		record, err := erase(ctx, client, subjects, request)
		// The same command, repeated after a kill, finds nothing left once it has finished the earlier one.
		isGone := errors.Is(err, subject.ErrNotFound) || errors.Is(err, lifecycle.ErrNoSuchProperty)
		if isGone && client.unfinished != nil {
			return client.unfinished
		}
		earlier := client.lastFinished(lifecycle.Erasure)
		if isGone && earlier != nil && earlier.Reason == request.Reason {
			record = earlier
			err = nil
		}
		if err != nil {
			return client.print(record, err)
		}
		rebuildErr := rebuildSnapshots(ctx, p, record.Snapshots)
		return client.print(record, errors.Join(describeSource(record), rebuildErr))
	})
}

func erase(
	ctx context.Context, client *removalClient, subjects subject.Request, request lifecycle.ErasureRequest,
) (_ *lifecycle.Record, err error) {
	request.Selection, err = resolveSubject(ctx, client.Archive, subjects)
	if err != nil {
		return nil, err
	}
	detail := request.Describe()
	if len(request.Redact) > 0 {
		detail += "; only " + strings.Join(request.Redact, ", ")
	}
	preview := func(ctx context.Context) (*lifecycle.Record, error) { return client.PreviewErasure(ctx, request) }
	remove := func(ctx context.Context) (*lifecycle.Record, error) { return client.Erase(ctx, request) }
	return client.run(ctx, preview, client.logged(audit.Erase, detail+"; "+request.Reason, remove))
}

// describeSource returns an error unless the source is known to be rid of the data.
func describeSource(record *lifecycle.Record) error {
	switch {
	case record.SourceUnchecked:
		return incompletef("the source could not be asked; if it still has the data, the next run would copy it again")
	case record.InSource > 0:
		return incompletef("the source still has the data, so the next run would copy it again; " +
			"remove it there and, if a run has come between, erase it here once more")
	}
	return nil
}

// rebuildSnapshots sees to it that the snapshots which an erasure has sent back no longer serve what they had.
func rebuildSnapshots(ctx context.Context, p *program, names []string) error {
	if len(names) == 0 {
		return nil
	}
	err := withSnapshotClient(ctx, p, func(client *snapshotClient) error {
		if client.otherAgentCanWork(ctx) {
			return nil
		}
		if client.localAgent == nil {
			return errors.New("no transfer agent is running")
		}
		if err := client.localAgent.Tidy(ctx); err != nil {
			return err
		}
		for _, name := range names {
			// The old container is gone, so the erasure is complete whatever becomes of the new one.
			if _, err := client.waitWhile(ctx, name, changeTimeout, isBuilding); err != nil {
				slog.Warn("the snapshot is not rebuilt yet", "snapshot", name, "error", err)
			}
		}
		return nil
	})
	if err != nil {
		return incompletef("%s may still serve the erased data, until a transfer agent runs: %w",
			words.ShortList(names), err)
	}
	return nil
}
