// Package legalhold keeps the legal holds of an archive. Package lifecycle neither erases nor expires what one covers.
//
// A hold is added without the lease, so that it never waits for a run. It is stored before the adder looks for a
// removal under way, and a removal is announced before it looks at the holds for the last time. So at least one of the
// two sees the other.
package legalhold

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/archival/subject"
	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/internal/usererror"
	"github.com/coldgraph/coldgraph/internal/words"
)

// recordID is the id of the one record that has all holds.
const recordID = "legal-holds"

const maxNameLength = 64

var namePattern = regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]*$`)

// A Hold covers either a subject or a range. Its JSON is stored, and is what `--json` gives.
type Hold struct {
	Name   string    `json:"name"`
	Reason string    `json:"reason"`
	By     string    `json:"by"`
	Added  time.Time `json:"added"`

	// The paths of the selection are followed anew for each removal, so the hold also covers what is archived later.
	subject.Selection
	From time.Time `json:"from,omitzero"`
	To   time.Time `json:"to,omitzero"` // exclusive
	All  bool      `json:"all,omitempty"`

	ReleasedBy string    `json:"released_by,omitempty"`
	Released   time.Time `json:"released,omitzero"`
}

// Describe words what the hold covers. It names a subject by its entity, since a key may be personal data.
func (h Hold) Describe(zone *time.Location) string {
	switch {
	case h.HasSubjects():
		return h.Selection.Describe()
	case h.All:
		return "the whole archive"
	}
	return when.Period{Start: h.From, End: h.To}.Describe(zone)
}

// Holds are in the order in which they were added.
type Holds []Hold

// InForce leaves out those that were released.
func (all Holds) InForce() Holds {
	return slices.DeleteFunc(append(Holds{}, all...), func(hold Hold) bool { return !hold.Released.IsZero() })
}

// Names lists their names.
func (all Holds) Names() []string {
	names := make([]string, len(all))
	for i, hold := range all {
		names[i] = hold.Name
	}
	return names
}

// indexInForce finds the hold that has a name now. One that was released has given up its name.
func (all Holds) indexInForce(name string) int {
	return slices.IndexFunc(all, func(hold Hold) bool { return hold.Released.IsZero() && hold.Name == name })
}

type record struct {
	Holds Holds `json:"holds"`
}

// Load returns all holds that were ever added. The list only grows.
func Load(ctx context.Context, state archival.State) (Holds, error) {
	var stored record
	_, err := state.Load(ctx, recordID, &stored)
	return stored.Holds, err
}

// Replace stores these holds in place of all others.
func Replace(ctx context.Context, state archival.State, holds Holds) error {
	return change(ctx, state, func(Holds) (Holds, error) { return holds, nil })
}

// Add puts a hold in force. It also reports whether a removal had begun before, which the hold may not stop.
func Add(ctx context.Context, state archival.State, hold Hold) (removalHasBegun bool, err error) {
	if !namePattern.MatchString(hold.Name) || utf8.RuneCountInString(hold.Name) > maxNameLength {
		return false, usererror.Invalid("", fmt.Sprintf("%.80q cannot be the name of a hold", hold.Name),
			"use up to 64 letters, digits, _, - or ., such as case-2024-117")
	}
	err = change(ctx, state, func(holds Holds) (Holds, error) {
		if holds.indexInForce(hold.Name) >= 0 {
			return nil, usererror.Invalid("", "the legal hold "+hold.Name+" exists", "choose another name")
		}
		return append(holds, hold), nil
	})
	if err != nil {
		return false, err
	}
	control, err := runs.LoadControl(ctx, state)
	return control.Removal.Changing, err
}

// Release ends a hold. Its entry stays, and says who ended it.
func Release(ctx context.Context, state archival.State, name, by string) (released Hold, err error) {
	err = change(ctx, state, func(holds Holds) (Holds, error) {
		i := holds.indexInForce(name)
		if i < 0 {
			return nil, notInForce(name, holds)
		}
		holds[i].ReleasedBy = by
		holds[i].Released = time.Now().UTC().Truncate(time.Second)
		released = holds[i]
		return holds, nil
	})
	return released, err
}

func notInForce(name string, holds Holds) error {
	hint := "there is none"
	if names := holds.InForce().Names(); len(names) > 0 {
		hint = "there is " + words.ShortList(names)
	}
	return usererror.Invalid("", fmt.Sprintf("no legal hold in force is named %.80q", name), hint)
}

// change saves what edit makes of the holds, unless it fails.
func change(ctx context.Context, state archival.State, edit func(Holds) (Holds, error)) error {
	var refusal error
	err := archival.Update(ctx, state, recordID, "", func(stored *record) bool {
		stored.Holds, refusal = edit(stored.Holds)
		return refusal == nil
	})
	if refusal != nil {
		return refusal
	}
	return err
}
