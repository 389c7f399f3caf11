package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/archival/verify"
)

type verifyOptions struct {
	sample     string
	acceptLoss bool
}

func newVerifyCommand(p *program) *cobra.Command {
	var options verifyOptions
	command := &cobra.Command{
		Use:   "verify",
		Short: "Read the archive back, and check it against its digests and receipts",
		Long: "Checks every document against its digest, " +
			"every run's documents and deletions against its receipts, and that\n" +
			"every relationship has both ends. " +
			"It needs no source, changes nothing, and may run beside `coldgraph archive`.\n\n" +
			"Exits 1 if data is lost or in doubt. Damage that a later copy has mended is shown, and is no fault.\n\n" +
			"Missing documents fail the ranges that may need them. " +
			"If neither a backup nor another run brings them back,\n" +
			"--accept-loss records that they are gone. Those ranges are then read with a warning.",
		Example: "  coldgraph verify\n" +
			"  coldgraph verify --sample 5%",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return runVerify(command.Context(), p, options)
		},
	}
	command.Flags().StringVar(&options.sample, "sample", "100%",
		"read only this `percent` of the documents, another share each time; counts are still checked for all")
	command.Flags().BoolVar(&options.acceptLoss, "accept-loss", false,
		"record that what is missing is gone for good; this takes the archive's lease")
	command.MarkFlagsMutuallyExclusive("sample", "accept-loss")
	return command
}

func runVerify(ctx context.Context, p *program, options verifyOptions) error {
	percent, err := parseSamplePercent(options.sample)
	if err != nil {
		return err
	}
	settings, archive, err := p.openArchive(ctx)
	if err != nil {
		return err
	}
	defer archive.Close()

	meter := &progress.Meter{}
	stopProgress := p.console.showProgress(meter.Read)
	var result *verify.Result
	if options.acceptLoss {
		result, err = verify.AcceptLoss(ctx, archive, settings.Archive.Lease.Duration(), meter)
	} else {
		result, err = verify.Archive(ctx, archive, percent/100, meter)
	}
	stopProgress()
	if errors.Is(err, verify.ErrNoArchive) {
		return usagef("no index has the prefix %q; run `coldgraph archive` first, or correct elasticsearch.prefix",
			archive.Names())
	}
	if err != nil {
		return err
	}

	result.SamplePercent = percent // as typed, without the rounding of a division
	printErr := p.printResult(result, func(w io.Writer) { render.Verification(w, archive.Names(), result) })
	if !result.Sound {
		return fmt.Errorf("the archive %s is damaged", archive.Names())
	}
	return printErr
}

// parseSamplePercent reads "5%" or "5".
func parseSamplePercent(sample string) (float64, error) {
	number := strings.TrimSpace(strings.TrimSuffix(sample, "%"))
	percent, err := strconv.ParseFloat(number, 64)
	inRange := percent > 0 && percent <= 100 // false for NaN too
	if err != nil || !inRange {
		return 0, usagef("--sample: %.40q is not a percentage above 0 and up to 100; write it as in 5%% or 0.5%%",
			sample)
	}
	return percent, nil
}
