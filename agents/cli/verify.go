package cli

import (
	"cmp"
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

func (a *app) verifyCommand() *cobra.Command {
	var sample string
	command := &cobra.Command{
		Use:   "verify",
		Short: "Read the archive back, and check it against its digests and receipts",
		Long: "Checks every document against its digest, every run's documents and deletions against its receipts, and that\n" +
			"every relationship has both ends. It needs no source, changes nothing, and may run beside `coldgraph archive`.\n\n" +
			"Exits 1 if data is lost or in doubt. Damage that a later copy has mended is shown, and is no fault.",
		Example: "  coldgraph verify\n  coldgraph verify --sample 5%",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return a.runVerify(command, sample) },
	}
	command.Flags().StringVar(&sample, "sample", "100%", "read only this `percent` of the documents, another share each time; counts are still checked for all")
	return command
}

func (a *app) runVerify(command *cobra.Command, sample string) error {
	percent, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(sample, "%")), 64)
	if inRange := percent > 0 && percent <= 100; err != nil || !inRange {
		return usagef("--sample: %.40q is not a percentage above 0 and up to 100; write it as in 5%% or 0.5%%", sample)
	}
	_, archive, err := a.openArchive(command.Context())
	if err != nil {
		return err
	}
	defer archive.Close()
	meter := &progress.Meter{}
	stop := a.watch(meter.Read)
	result, err := verify.Archive(command.Context(), archive, percent/100, meter)
	stop()
	if errors.Is(err, verify.ErrNoArchive) {
		return usagef("no index has the prefix %q; run `coldgraph archive` first, or correct elasticsearch.prefix", archive.Names())
	} else if err != nil {
		return err
	}
	result.SamplePercent = percent // as typed, without the rounding of a division
	if !result.Sound {
		err = fmt.Errorf("the archive %s is damaged", archive.Names())
	}
	return cmp.Or(err, a.result(result, func(w io.Writer) { render.Verification(w, archive.Names(), result) }))
}
