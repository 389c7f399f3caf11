package subject

import (
	"context"
	"errors"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// A Request is a Selection before the archive has been asked for its nodes.
type Request struct {
	Keys  []Key
	Along []Path
	// Exhaustive is for a request that must miss nothing. It reads the whole label of each key, since a look-up can
	// miss the rare node that is stored under another key. It also follows the paths, to refuse a mistyped one.
	Exhaustive bool
	// Unambiguous refuses properties that are not known to be a key as soon as two nodes have them.
	Unambiguous bool
}

// ParseRequest reads the subjects and the paths that a person typed. Its errors blame FieldSubject or FieldAlong.
func ParseRequest(subjects, along []string) (Request, error) {
	keys, err := ParseKeys(subjects)
	if err != nil {
		return Request{}, err
	}
	if len(keys) == 0 && len(along) > 0 {
		return Request{}, usererror.Invalid(FieldAlong, "a path needs a subject to begin at", "give one, or no path")
	}
	paths, err := ParsePaths(along)
	return Request{Keys: keys, Along: paths}, err
}

// Resolve finds the nodes of a request, and warns of each key that several have had. It refuses a key that no node has,
// and a type that the archive does not know. A request without keys gives the zero Selection.
func Resolve(
	ctx context.Context, archive archival.Archive, request Request,
) (selection Selection, warnings []string, err error) {
	if len(request.Keys) == 0 {
		return Selection{}, nil, nil
	}
	subjects, warnings, err := identify(ctx, archive, request)
	if err != nil {
		return Selection{}, nil, err
	}
	if err := checkTypes(ctx, archive, request.Along); err != nil {
		return Selection{}, nil, err
	}
	selection = Selection{Subjects: subjects, Along: request.Along}
	if !request.Exhaustive || len(request.Along) == 0 {
		return selection, warnings, nil
	}
	deadEnds, err := checkPaths(ctx, archive, selection)
	return selection, append(warnings, deadEnds...), err
}

// IsRefusal reports whether an error blames the subjects or the paths of a request, and not the archive.
func IsRefusal(err error) bool {
	invalid, ok := errors.AsType[*usererror.Error](err)
	return ok && (invalid.Setting == FieldSubject || invalid.Setting == FieldAlong)
}
