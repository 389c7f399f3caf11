package oracle

import (
	"fmt"
	"slices"
	"strings"
)

// A Subject is one archived node, and perhaps a path from it.
type Subject struct {
	node *entity
	key  string // as `--subject` takes it
	path path
}

// A path is the types of its steps. One that begins with "<" is followed backwards.
type path []string

// A subjectKind says how people ask for the nodes of one label.
type subjectKind struct {
	keys  []string
	paths []path
}

var subjectKinds = map[string]subjectKind{
	"Customer": {[]string{"id", "email"}, []path{{"<BY", "HAS_LINE"}, {"<BY"}, {"OWNS", "PAID"}}},
	"Order":    {[]string{"number"}, []path{{"HAS_LINE"}}},
	"Sensor":   {[]string{"uuid"}, []path{{"MEASURED"}}},
}

// Flags name the subject on a command line.
func (s Subject) Flags() []string {
	flags := []string{"--subject", s.key}
	if len(s.path) == 0 {
		return flags
	}
	var along strings.Builder
	for _, step := range s.path {
		if name, isBackwards := strings.CutPrefix(step, "<"); isBackwards {
			along.WriteString("<-" + name + "-")
		} else {
			along.WriteString("-" + name + "->")
		}
	}
	return append(flags, "--along", along.String())
}

// Alone is the subject without its path.
func (s Subject) Alone() Subject { return Subject{node: s.node, key: s.key} }

// ChooseSubject returns a node with a label, named by a key that any of its archived versions had. It prefers one whose
// path reaches much. It passes over what was edited since the last run, which one more change might disguise.
func (m *Model) ChooseSubject(label string) Subject {
	kind := subjectKinds[label]
	candidates := m.where(func(e *entity) bool { return e.has(label) && !m.edited[e] && len(m.versions(e)) > 0 })
	path := oneOf(m, kind.paths...)
	best := Subject{node: oneOf(m, candidates...), path: path}
	for range 1 + m.random.IntN(10) {
		other := Subject{node: oneOf(m, candidates...), path: path}
		if len(m.follow(other).crossed) > len(m.follow(best).crossed) {
			best = other
		}
	}
	version := oneOf(m, m.versions(best.node)...)
	key := oneOf(m, kind.keys...)
	if version.properties[key] == nil {
		key = kind.keys[0] // No redaction takes that one.
	}
	best.key = fmt.Sprintf("%s:%s=%s", label, key, version.properties[key])
	return best
}

// versions returns sightings of an entity that the archive is bound to have: those as context, and the last as due.
func (m *Model) versions(e *entity) (versions []*sighting) {
	for _, run := range m.runs {
		if s := run.saw[e]; s.isKeptContext() {
			versions = append(versions, s)
		}
	}
	if e.isArchived() {
		versions = append(versions, e.archived)
	}
	return versions
}

// trails are where a subject's path has led.
type trails struct {
	// nodes has, for each node, the indices of the runs at which it was on the path.
	nodes map[*entity][]int
	// crossed has the relationships on the way.
	crossed map[*entity]bool
}

func (t trails) has(node *entity) bool { return len(t.nodes[node]) > 0 }

// follow walks a path. A subject is on it at every run, and so is a node to which due data leads. A node to which the
// context leads is on it at the runs that saw the way there, and leads on only to what those were the first to archive.
func (m *Model) follow(s Subject) trails {
	return m.followAlso(s, func(*entity, *entity) bool { return false })
}

// reach is follow for an erasure or a hold, which also cover a due node that was unlinked and has got no other link.
func (m *Model) reach(s Subject) trails {
	return m.followAlso(s, func(withdrawn, far *entity) bool {
		takesItsPlace := func(r *entity) bool {
			sharesFarEnd := (r.start == far && withdrawn.start == far) || (r.end == far && withdrawn.end == far)
			return sharesFarEnd && r.has(withdrawn.names[0]) && r.isArchived() && !r.withdrawn
		}
		isDependent := far.archived != nil && far.archived.owner != nil
		return far.isArchived() && !isDependent && !slices.ContainsFunc(m.entities, takesItsPlace)
	})
}

// followAlso crosses the withdrawn relationships that crosses picks.
func (m *Model) followAlso(s Subject, crosses func(withdrawn, far *entity) bool) trails {
	var always []int
	for run := range m.runs {
		always = append(always, run)
	}
	t := trails{nodes: map[*entity][]int{}, crossed: map[*entity]bool{}}
	var walk func(node *entity, rest path, runs []int)
	walk = func(node *entity, rest path, runs []int) {
		t.nodes[node] = append(t.nodes[node], runs...)
		if len(rest) == 0 {
			return
		}
		for _, r := range m.where(func(r *entity) bool { return r.leadsFrom(node, rest[0]) != nil }) {
			far := r.leadsFrom(node, rest[0])
			isDue := r.isArchived() && (!r.withdrawn || crosses(r, far))
			seen := slices.DeleteFunc(slices.Clone(runs), func(run int) bool {
				return !m.runs[run].saw[r].isKeptContext()
			})
			switch {
			case isDue && slices.Contains(runs, r.firstArchived):
				seen = always
			case isDue || len(seen) == 0:
				continue
			case (Range{}).selects(far) && !crosses(r, far):
				continue // What was a draft once belongs to whoever had it when it was archived as due.
			}
			t.crossed[r] = true
			walk(far, rest[1:], seen)
		}
	}
	walk(s.node, s.path, always)
	return t
}

// leadsFrom returns the node to which a step along the entity leads, or nil if it is not such a step.
func (e *entity) leadsFrom(node *entity, step string) *entity {
	name, isBackwards := strings.CutPrefix(step, "<")
	switch {
	case isBackwards && e.end == node && e.has(name):
		return e.start
	case !isBackwards && e.start == node && e.has(name):
		return e.end
	}
	return nil
}

// storedLinks returns the relationships of which the archive has a version, and that end on one of some nodes.
func (m *Model) storedLinks(isChosen func(*entity) bool) []*entity {
	return m.where(func(r *entity) bool {
		return !r.isNode() && slices.ContainsFunc(r.ends(), isChosen) && len(m.versions(r)) > 0
	})
}
