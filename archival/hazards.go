package archival

import (
	"context"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/internal/words"
)

// IndicesGuard names the guard that refuses because of a Hazard.
const IndicesGuard = "indices"

// Safeguards protect an archive from the templates, policies and settings of a cluster that others manage.
type Safeguards interface {
	// Hazards lists what is amiss with the existing indices, and what would keep a missing one from being created: one
	// that every archive has, or one for these keys. The most severe come first. It writes nothing.
	Hazards(ctx context.Context, planned []format.IndexKey) ([]Hazard, error)
	// CorrectIndices undoes those hazards of the existing indices that coldgraph can undo, and logs every hazard.
	CorrectIndices(ctx context.Context) error
}

// A Hazard is a template, a policy, a setting or a mapping that could weaken, hide or delete a part of the archive.
type Hazard struct {
	Severity Severity
	Indices  []string // those that it affects
	Cause    string   // a sentence without the names of the indices
	Hint     string
}

// A Severity says how far a Hazard goes.
type Severity int

// The severities, in rising order.
const (
	// Hinders means that requests may fail, but that no document is at risk.
	Hinders Severity = iota + 1
	// Endangers means that documents could be deleted, altered or overlooked. Nothing may be purged.
	Endangers
	// Unusable means that an index cannot hold the archive's documents. Nothing may be copied either.
	Unusable
)

// Problem is the cause, after the indices that it affects.
func (h Hazard) Problem() string { return words.ShortList(h.Indices) + ": " + h.Cause }

// Refusal is the error with which the hazard stops a run.
func (h Hazard) Refusal() *Refusal {
	return &Refusal{Guard: IndicesGuard, Cause: h.Problem(), Hint: h.Hint}
}
