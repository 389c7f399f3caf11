package subject

import (
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/internal/usererror"
	"github.com/coldgraph/coldgraph/internal/words"
)

// A Selection is some nodes, and the paths that lead from them to their data. It holds no key, so it may be stored.
type Selection struct {
	Subjects []format.Entity `json:"subjects,omitempty"`
	Along    []Path          `json:"along,omitempty"`
}

// HasSubjects is false for the zero Selection.
func (s Selection) HasSubjects() bool { return len(s.Subjects) > 0 }

// Equal reports whether two resolved selections are the same.
func (s Selection) Equal(other Selection) bool {
	return slices.Equal(s.Subjects, other.Subjects) && slices.EqualFunc(s.Along, other.Along, slices.Equal)
}

// Describe words it for people: "subject 5e1f09c2-42-6553f100 along -OWNS->-SENT->".
func (s Selection) Describe() string {
	text := words.Counted(int64(len(s.Subjects)), "subject")
	if len(s.Subjects) == 1 {
		text = "subject " + s.Subjects[0].String()
	}
	if len(s.Along) == 0 {
		return text
	}
	paths := make([]string, len(s.Along))
	for i, path := range s.Along {
		paths[i] = usererror.Printable(path.String())
	}
	return text + " along " + strings.Join(paths, " and ")
}
