package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/rules"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
	"github.com/coldgraph/coldgraph/internal/words"
)

// importedKey is the property from which an import derives the names of its entities.
const importedKey = "uuid"

// A redaction finds the versions that have one of some properties. The nil redaction finds none, and refuses nothing.
type redaction struct {
	names []string
	// rules are those of all runs, and so name every property that has given a time.
	rules []runs.RuleBasis
	found *change
	// met lists the properties of all inspected versions, sorted.
	met []string
}

func (j Job) newRedaction(ctx context.Context, names []string) (*redaction, error) {
	reports, _, err := runs.AllRuns(ctx, j.Archive)
	if err != nil {
		return nil, err
	}
	definitions, err := j.Archive.Definitions(ctx)
	if err != nil {
		return nil, err
	}
	r := &redaction{names: names, found: newChange()}
	r.found.Keys = runs.WithKeysOf(rules.Keys(j.Settings.Keys, definitions), reports)
	for _, report := range reports {
		r.rules = append(r.rules, report.Basis.Rules...)
	}
	return r, nil
}

// inspect notes the versions that have one of the properties. It fails if one cannot be rid of that.
func (r *redaction) inspect(page []archival.StoredVersion) error {
	if r == nil {
		return nil
	}
	for i := range page {
		if err := r.inspectVersion(&page[i]); err != nil {
			return err
		}
	}
	return nil
}

func (r *redaction) inspectVersion(document *archival.StoredVersion) error {
	if document.Damaged {
		cause := fmt.Sprintf("a damaged document of %s in %s cannot be redacted", document.Entity, document.Index)
		return usererror.New(cause, "`coldgraph verify` says how to mend it; or else erase the subject whole")
	}
	properties, err := document.Content.Properties()
	if err != nil {
		return err
	}
	for _, name := range properties.Keys() {
		if _, wasMet := slices.BinarySearch(r.met, name); !wasMet {
			r.met = withMembers(r.met, strings.Clone(name))
		}
		if !slices.Contains(r.names, name) {
			continue
		}
		if err := r.checkRemovable(document, name); err != nil {
			return err
		}
		r.found.add(document.Header)
	}
	return nil
}

// checkRemovable refuses a property whose value also lives on outside the content.
func (r *redaction) checkRemovable(document *archival.StoredVersion, name string) error {
	const hint = "leave it out, or erase the subject whole"
	if !document.Time.IsZero() && r.mayGiveTime(document, name) {
		cause := fmt.Sprintf("%.60q is the time that places the data in a range", name)
		return usererror.Invalid("--redact", cause, hint)
	}
	if document.Entity.Store == format.ImportedStore && name == importedKey {
		return usererror.Invalid("--redact", "what was imported is named after its "+importedKey, hint)
	}
	return nil
}

// mayGiveTime reports whether a rule for a version's label or type has taken its time from a property.
func (r *redaction) mayGiveTime(document *archival.StoredVersion, property string) bool {
	node, _ := document.Content.Node() // The content has been decoded once already.
	relationship, _ := document.Content.Relationship()
	return slices.ContainsFunc(r.rules, func(rule runs.RuleBasis) bool {
		if document.Kind == format.KindRelationship {
			return rule.Time == property && (rule.Type == config.AnyLabel || rule.Type == relationship.Type)
		}
		return rule.Time == property && (rule.Label == config.AnyLabel || slices.Contains(node.Labels, rule.Label))
	})
}

// narrow leaves a removal only the versions that were found. The times stay those of all, since a range also shows a
// node as the end of a relationship.
func (r *redaction) narrow(ctx context.Context, archive archival.Remover, planned *removal) error {
	extent, err := r.found.measure(ctx, archive, func([]archival.StoredVersion) error { return nil })
	extent.Months = planned.Record.Months
	planned.Record.Extent = extent
	planned.change = r.found
	return err
}

// checkAllWereFound refuses a property that no version has, since a misspelt one would leave the data where it is.
func (r *redaction) checkAllWereFound() error {
	if r == nil {
		return nil
	}
	for _, name := range r.names {
		if slices.Contains(r.met, name) {
			continue
		}
		hint := "it has " + words.ShortList(r.met)
		if nearest, found := config.Nearest(name, r.met); found {
			hint = fmt.Sprintf("did you mean %.60q?", nearest)
		}
		refusal := usererror.Invalid("--redact", fmt.Sprintf("the subject's data has no property %.60q", name), hint)
		refusal.Err = ErrNoSuchProperty
		return refusal
	}
	return nil
}

// ErrNoSuchProperty matches, by errors.Is, the refusal of a redaction for a property that the archive does not have.
var ErrNoSuchProperty = errors.New("no such property")

// redactor returns what replaces documents by ones without some properties. The _id holds a hash of the content, so a
// document is not overwritten: the new one is stored, and the old one deleted after.
func redactor(
	archive archival.Archive, names []string, keys format.Keys,
) func(context.Context, []archival.StoredVersion) error {
	return func(ctx context.Context, page []archival.StoredVersion) error {
		var writes []*archival.Write
		var replaced []archival.StoredVersion
		for _, document := range page {
			if document.Damaged { // It was intact for the plan. What cannot be redacted must not stay.
				replaced = append(replaced, document)
				continue
			}
			redacted, err := document.Redacted(names, keys)
			if err != nil {
				return err
			}
			if redacted.Content == document.Content {
				continue // An earlier attempt has stored it.
			}
			id, source := redacted.Encode()
			raw := &archival.RawDocument{ID: id, Source: source}
			writes = append(writes, &archival.Write{Index: document.Index, Document: &redacted, Replacement: raw})
			replaced = append(replaced, document)
		}
		if err := archive.Create(ctx, writes); err != nil {
			return err
		}
		if err := archival.FirstRejection(writes); err != nil {
			return err
		}
		return archive.Delete(ctx, replaced)
	}
}
