package format

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// labelSeparator is the one character that Neo4j allows in no label.
const labelSeparator = "\x00"

// LabelSets is a set of sets of labels, of which the empty one may be a member. Its methods take the labels of a node
// in ascending order. They never change a LabelSets, so it may be shared.
type LabelSets struct{ joined map[string]struct{} }

// Has reports whether exactly these labels are one of the sets.
func (s LabelSets) Has(labels []string) bool {
	_, found := s.joined[strings.Join(labels, labelSeparator)]
	return found
}

// IsZero reports whether there is no set at all.
func (s LabelSets) IsZero() bool { return len(s.joined) == 0 }

// Len counts the sets.
func (s LabelSets) Len() int { return len(s.joined) }

// With returns the sets and one more.
func (s LabelSets) With(labels []string) LabelSets {
	if s.Has(labels) {
		return s
	}
	return s.Union(LabelSets{joined: map[string]struct{}{strings.Join(labels, labelSeparator): {}}})
}

// Union returns the sets of both.
func (s LabelSets) Union(other LabelSets) LabelSets {
	joined := make(map[string]struct{}, len(s.joined)+len(other.joined))
	maps.Copy(joined, s.joined)
	maps.Copy(joined, other.joined)
	return LabelSets{joined: joined}
}

// Without returns the sets that other lacks.
func (s LabelSets) Without(other LabelSets) LabelSets {
	joined := maps.Clone(s.joined)
	for set := range other.joined {
		delete(joined, set)
	}
	return LabelSets{joined: joined}
}

// Where returns the sets that pass a test.
func (s LabelSets) Where(test func(labels []string) bool) LabelSets {
	joined := maps.Clone(s.joined)
	maps.DeleteFunc(joined, func(set string, _ struct{}) bool { return !test(splitLabels(set)) })
	return LabelSets{joined: joined}
}

func splitLabels(joined string) []string {
	if joined == "" {
		return []string{}
	}
	return strings.Split(joined, labelSeparator)
}

// List returns the sets in a fixed order.
func (s LabelSets) List() [][]string {
	sets := [][]string{}
	for _, joined := range slices.Sorted(maps.Keys(s.joined)) {
		sets = append(sets, splitLabels(joined))
	}
	return sets
}

// MarshalJSON gives a list of lists.
func (s LabelSets) MarshalJSON() ([]byte, error) { return json.Marshal(s.List()) }

// UnmarshalJSON reads what MarshalJSON wrote.
func (s *LabelSets) UnmarshalJSON(text []byte) error {
	var sets [][]string
	if err := json.Unmarshal(text, &sets); err != nil {
		return err
	}
	s.joined = make(map[string]struct{}, len(sets))
	for _, labels := range sets {
		s.joined[strings.Join(labels, labelSeparator)] = struct{}{}
	}
	return nil
}
