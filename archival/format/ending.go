package format

import (
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// An Ending says when and why a version ceased to be what the source has. It is the only thing that is ever added to a
// stored document. A purge gives none: its receipt says that. The zero Ending is that of a version that has not ended.
type Ending struct {
	Run   RunID // the first run that found the source otherwise
	Cause Cause
}

// A Cause is the reason for an Ending. Its text is stored.
type Cause string

// The causes.
const (
	// Superseded means that the entity has a newer version.
	Superseded Cause = "superseded"
	// Deleted means that the application deleted a node, or a relationship together with an end. That is history, and
	// ranges still show it.
	Deleted Cause = "deleted"
	// Replaced is Deleted for a node whose id now belongs to another with a label in common. That other node may be
	// this one, edited beyond recognition.
	Replaced Cause = "replaced"
	// Withdrawn means that the application took a relationship or a dependent from a node that lived on. Ranges do not
	// show it.
	Withdrawn Cause = "withdrawn"
)

// IsZero reports whether the version has not ended.
func (e Ending) IsZero() bool { return e == Ending{} }

// IsHistory reports whether the application deleted the entity, and ranges still show it.
func (e Ending) IsHistory() bool { return e.Cause == Deleted || e.Cause == Replaced }

// Stands reports whether the version is the last word on its entity, and ranges show it.
func (e Ending) Stands() bool { return e.IsZero() || e.IsHistory() }

// IsGone reports whether the application has removed the entity from the source.
func (e Ending) IsGone() bool { return e.IsHistory() || e.Cause == Withdrawn }

// opening returns the text with which an ended document begins, in place of its opening brace. The _id was fixed before
// the ending was known, so a seal protects that.
func (e Ending) opening(documentID string) string {
	members := `"until":` + strconv.FormatInt(int64(e.Run), 10) + `,"ending":"` + string(e.Cause) + `"`
	seal := uint64(hashOf([]byte(documentID+members)) >> 32)
	return "{" + members + `,"seal":"` + strconv.FormatUint(seal, 16) + `",`
}

// EndingOf reads the values of the members "until" and "ending".
func EndingOf(until, cause gjson.Result) Ending {
	// The clone keeps a header from holding on to a whole page.
	return Ending{Run: RunID(until.Int()), Cause: Cause(strings.Clone(cause.Str))}
}

// WithEnding returns the _source of a stored document with another ending. A damaged document gets its ending too, and
// keeps its damage.
func WithEnding(id, source string, ending Ending) string {
	document, damage := ParseDocument(id, source)
	if damage == nil {
		document.Ending = ending
		return document.EncodeUnder(id)
	}
	if !document.Ending.IsZero() {
		return source
	}
	_, members, _ := strings.Cut(source, "{")
	return ending.opening(id) + gjson.Get("{"+members, "@ugly").Raw[1:]
}
