package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/app"
	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/archival/audit"
	"github.com/coldgraph/coldgraph/archival/lifecycle"
	"github.com/coldgraph/coldgraph/config"
)

// removalFlags are the flags that erase and expire share.
type removalFlags struct {
	dryRun bool
	yes    bool
}

func (f *removalFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.BoolVar(&f.dryRun, "dry-run", false, "show what would be removed, and write nothing")
	flags.BoolVar(&f.yes, "yes", false, "do not ask before removing; lifts no guard")
}

func (f *removalFlags) mustAsk() bool { return !f.yes && !f.dryRun }

// A removalClient is what erase and expire share: both preview, ask, remove and print a record.
type removalClient struct {
	*app.Removals
	program *program
	flags   removalFlags
	// finished has the removals that an earlier command had left, and that this one has finished.
	finished []*lifecycle.Record
	// unfinished says why they could not be finished. That stops no new removal, which tries again.
	unfinished error
}

// withRemovalClient connects, finishes what an earlier removal has left unless this is a dry run, and calls work.
func withRemovalClient(
	ctx context.Context, p *program, settings *config.Config, flags removalFlags, work func(*removalClient) error,
) error {
	if flags.mustAsk() && !p.console.canAsk() {
		return usagef("this command asks first, and this is no terminal; look at it with --dry-run, and then add --yes")
	}
	archive, err := app.OpenArchive(ctx, settings.Elasticsearch)
	if err != nil {
		return err
	}
	defer archive.Close()
	client := &removalClient{Removals: app.NewRemovals(settings, archive), program: p, flags: flags}
	defer client.Close()

	if !flags.dryRun {
		stopProgress := p.console.showProgress(client.Meter.Read)
		client.finished, client.unfinished = client.FinishEarlier(ctx)
		stopProgress()
	}
	if client.unfinished != nil && !errors.Is(client.unfinished, lifecycle.ErrUncleared) {
		return client.unfinished
	}
	for _, record := range client.finished {
		slog.Info("finished what an earlier command had begun", string(record.Kind), record.ID)
	}
	return work(client)
}

// A removalStep is the preview of a removal, or the removal itself.
type removalStep func(context.Context) (*lifecycle.Record, error)

// run previews and asks as the flags say, and then removes. The record is nil if there is none to print.
func (c *removalClient) run(ctx context.Context, preview, remove removalStep) (*lifecycle.Record, error) {
	if c.flags.yes && !c.flags.dryRun {
		return c.withProgress(ctx, remove)
	}
	record, err := c.withProgress(ctx, preview)
	if err != nil || c.flags.dryRun || record.Documents == 0 {
		return record, cmp.Or(err, c.unfinished)
	}
	c.program.console.show(func(w io.Writer) { render.Removal(w, record, c.Zone) })
	question := "Remove this from the archive " + string(c.Archive.Names()) + " for good?"
	if err := c.program.console.confirm(ctx, question, "nothing was removed"); err != nil {
		return nil, err
	}
	return c.withProgress(ctx, remove)
}

// logged returns a step that is also added to the access log.
func (c *removalClient) logged(action audit.Action, detail string, step removalStep) removalStep {
	return func(ctx context.Context) (*lifecycle.Record, error) {
		ended := noteBegun(ctx, c.Archive, action, detail)
		record, err := step(ctx)
		ended(err)
		return record, err
	}
}

func (c *removalClient) withProgress(ctx context.Context, step removalStep) (*lifecycle.Record, error) {
	stopProgress := c.program.console.showProgress(c.Meter.Read)
	defer stopProgress()
	return step(ctx)
}

// lastFinished returns the latest of the finished removals of a kind, or nil.
func (c *removalClient) lastFinished(kind lifecycle.Kind) (last *lifecycle.Record) {
	for _, record := range c.finished {
		if record.Kind == kind {
			last = record
		}
	}
	return last
}

// print prints a record as the command's result, and returns the removal's error before any of its own.
func (c *removalClient) print(record *lifecycle.Record, removalErr error) error {
	if record == nil {
		return removalErr
	}
	printErr := c.program.printResult(record, func(w io.Writer) { render.Removal(w, record, c.Zone) })
	return cmp.Or(removalErr, printErr)
}
