package subject

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

const (
	maxPaths     = 20
	maxSteps     = 10
	maxPathBytes = 4000
)

// A Path leads away from a subject. It is written as its steps in a row, such as "-OWNS->-SENT-><-REFUNDS-".
type Path []config.Hop

const (
	word = "[^-<>\\[\\]`\\s]+"
	// A dash within a bare type has a word on both sides, which tells it from the dashes of two steps.
	bareType = word + "(?:-" + word + ")*"
)

var (
	// stepPattern captures the left arrowhead, the type in Cypher's spelling, the type in the short spelling, and the
	// right arrowhead.
	stepPattern = regexp.MustCompile(
		`^\s*(<?)-(?:\[:(` + backticked + "|[^`\\]]+)\\]|(" + backticked + "|" + bareType + `))-(>?)\s*`)
	bareTypePattern = regexp.MustCompile("^" + bareType + "$")
)

// ParsePaths returns the paths sorted and without repeats. Its errors blame FieldAlong.
func ParsePaths(texts []string) ([]Path, error) {
	if len(texts) > maxPaths {
		cause := fmt.Sprintf("%d paths are over the limit of %d", len(texts), maxPaths)
		return nil, usererror.Invalid(FieldAlong, cause, "leave out those that are the beginning of another")
	}
	var paths []Path
	for _, text := range texts {
		var path Path
		if err := path.UnmarshalText([]byte(text)); err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	slices.SortFunc(paths, func(a, b Path) int { return cmp.Compare(a.String(), b.String()) })
	return slices.CompactFunc(paths, slices.Equal), nil
}

func (p Path) String() string {
	var text strings.Builder
	for _, step := range p {
		if !bareTypePattern.MatchString(step.Type) {
			step.Type = "`" + strings.ReplaceAll(step.Type, "`", "``") + "`"
		}
		if step.Outgoing {
			text.WriteString("-" + step.Type + "->")
		} else {
			text.WriteString("<-" + step.Type + "-")
		}
	}
	return text.String()
}

// MarshalText writes what String returns.
func (p Path) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText reads a path. Its error does not repeat the text, which may be a key that was put in the wrong place.
func (p *Path) UnmarshalText(text []byte) error {
	if len(text) > maxPathBytes || !utf8.Valid(text) {
		cause := fmt.Sprintf("a path must be text of at most %d bytes", maxPathBytes)
		return usererror.Invalid(FieldAlong, cause, "shorten it")
	}
	var path Path
	for rest := string(text); rest != "" || len(path) == 0; {
		match := stepPattern.FindStringSubmatch(rest)
		if match == nil || (match[1] == "<") == (match[4] == ">") {
			cause := fmt.Sprintf("step %d of a path is not a relationship with one direction", len(path)+1)
			return usererror.Invalid(FieldAlong, cause, `write it as in "-OWNS->-SENT->" or "<-PLACED_BY-"`)
		}
		path = append(path, config.Hop{Type: unquote(cmp.Or(match[2], match[3]), "`"), Outgoing: match[4] == ">"})
		rest = rest[len(match[0]):]
	}
	if len(path) > maxSteps {
		cause := fmt.Sprintf("a path of %d steps is over the limit of %d", len(path), maxSteps)
		return usererror.Invalid(FieldAlong, cause, "shorten it")
	}
	*p = path
	return nil
}
