package exportdir

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/rangeread"
)

// ManifestFile is written last, and so marks a complete export.
const ManifestFile = "manifest.json"

// A Summary is the part of a manifest that every format has. Each format's manifest embeds it.
type Summary struct {
	Format string `json:"format"`
	rangeread.Query
	rangeread.Counts
	// Files names all that is in the folder, and Bytes is their size.
	Files    []string `json:"files"`
	Bytes    int64    `json:"bytes,omitzero"`
	Warnings []string `json:"warnings"`
}

// ReadRange passes a range to sink, and refuses one that holds nothing. The summary has the given warnings and those
// of the read. It lacks the format and the files.
func ReadRange(
	ctx context.Context, archive archival.Archive, query rangeread.Query, sink rangeread.Sink,
	options rangeread.Options, warnings []string,
) (Summary, error) {
	counts, err := rangeread.Read(ctx, archive, query, sink, options)
	if err != nil {
		return Summary{}, err
	}
	if counts.Nodes+counts.Relationships == 0 {
		return Summary{}, rangeread.SelectsNothing("from", "the range holds nothing",
			"`coldgraph status` shows what the archive covers")
	}
	summary := Summary{Query: query, Counts: counts}
	summary.Warnings = append([]string{}, warnings...) // In JSON it is a list even when empty.
	summary.Warnings = append(summary.Warnings, counts.Warnings()...)
	return summary, nil
}

// ListFiles notes the files that were written, and their size.
func (s *Summary) ListFiles(folder *Folder) {
	s.Files = folder.fileNames()
	s.Bytes = folder.totalBytes()
}

// A Manifest is a pointer to a struct that embeds a Summary.
type Manifest interface{ summary() *Summary }

func (s *Summary) summary() *Summary { return s }

// WriteManifest adds the ManifestFile, which lists itself among the files.
func WriteManifest(into *Folder, manifest Manifest) error {
	summary := manifest.summary()
	summary.Files = append(into.fileNames(), ManifestFile)
	slices.Sort(summary.Files)
	text, err := json.MarshalIndent(manifest, "", "  ")
	if err != nil {
		return err
	}
	return into.Append(ManifestFile, "", append(text, '\n'))
}
