package oracle

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// hashDepth is how many hops of its neighbourhood go into a node's hash. Few of the generated nodes have an equal, and
// each of those is within two hops of one that has none.
const hashDepth = 4

// hashes gives each element a hash of its content and of its neighbourhood, which no id and no order enters.
func (g Graph) hashes(depth int) map[*element]string {
	hash := func(parts ...string) string {
		sum := sha256.Sum256([]byte(strings.Join(parts, "\n")))
		return string(sum[:])
	}
	hashes := map[*element]string{}
	for _, node := range g.nodes {
		hashes[node] = hash(node.String())
	}
	for range depth {
		links := map[*element][]string{}
		for _, r := range g.relationships {
			text := r.String()
			links[r.start] = append(links[r.start], hash("to", text, hashes[r.end]))
			links[r.end] = append(links[r.end], hash("from", text, hashes[r.start]))
		}
		for _, node := range g.nodes {
			slices.Sort(links[node])
			hashes[node] = hash(hashes[node], hash(links[node]...))
		}
	}
	for _, r := range g.relationships {
		hashes[r] = hash(r.String(), hashes[r.start], hashes[r.end])
	}
	return hashes
}

func (g Graph) elements() []*element { return slices.Concat(g.nodes, g.relationships) }

// A pairing says which elements of two graphs are alike by some key.
type pairing struct {
	partners         map[*element]*element // from the wanted graph to the other
	missing, surplus []*element
}

func pair(want, got []*element, key func(*element) string) pairing {
	unpaired := map[string][]*element{}
	for _, e := range got {
		unpaired[key(e)] = append(unpaired[key(e)], e)
	}
	p := pairing{partners: map[*element]*element{}}
	for _, e := range want {
		alike := unpaired[key(e)]
		if len(alike) == 0 {
			p.missing = append(p.missing, e)
			continue
		}
		p.partners[e] = alike[0]
		unpaired[key(e)] = alike[1:]
	}
	for _, key := range slices.Sorted(maps.Keys(unpaired)) {
		p.surplus = append(p.surplus, unpaired[key]...)
	}
	return p
}

func (p pairing) isComplete() bool { return len(p.missing)+len(p.surplus) == 0 }

func hashesOf(want, got Graph, depth int) map[*element]string {
	hashes := want.hashes(depth)
	maps.Copy(hashes, got.hashes(depth))
	return hashes
}

// Diff says how got differs from want. It is empty if the two graphs are the same.
func Diff(want, got Graph) string { return new(Model).Diff(want, got) }

// Diff also says what happened to the entities concerned.
func (m *Model) Diff(want, got Graph) string {
	byHash := func(depth int) pairing {
		hashes := hashesOf(want, got, depth)
		return pair(want.elements(), got.elements(), func(e *element) string { return hashes[e] })
	}
	// A difference changes the deep hashes of all that is near it. So it is first looked for by content, among the
	// elements whose next neighbours differ, which finds the right one of many equal nodes.
	near := byHash(1)
	if p := pair(near.missing, near.surplus, (*element).describe); !p.isComplete() {
		return m.list("Missing", p.missing) + m.list("Surplus", p.surplus)
	}
	return m.list("There, but attached otherwise, or near what is", byHash(hashDepth).missing)
}

// list counts elements by their labels or type, and gives an example of each.
func (m *Model) list(heading string, elements []*element) string {
	if len(elements) == 0 {
		return ""
	}
	groups := map[string][]*element{}
	for _, e := range elements {
		shape := "(" + e.pattern() + ")"
		if e.start != nil {
			shape = "[" + e.pattern() + "]"
		}
		groups[shape] = append(groups[shape], e)
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %d\n", heading, len(elements))
	for _, shape := range slices.Sorted(maps.Keys(groups)) {
		example := groups[shape][0]
		fmt.Fprintf(&text, "  %d of %s, such as %s\n", len(groups[shape]), shape, example.describe())
		for _, e := range m.suspects(example) {
			fmt.Fprintf(&text, "      %s\n", e.story())
		}
	}
	return text.String()
}

// suspects are the entities whose story may explain a difference, and the ends of the first if it is a relationship.
// Equal entities cannot be told apart in an export, so those to which most has happened are named too.
func (m *Model) suspects(e *element) []*entity {
	const most = 3
	suspects := m.where(func(candidate *entity) bool { return candidate.resembles(e) })
	slices.SortStableFunc(suspects, func(a, b *entity) int { return b.upheaval() - a.upheaval() })
	if e.entity != nil {
		suspects = slices.DeleteFunc(suspects, func(other *entity) bool { return other == e.entity })
		suspects = slices.Insert(suspects, 0, e.entity)
	}
	suspects = suspects[:min(most, len(suspects))]
	if len(suspects) > 0 && e.start != nil {
		suspects = append(suspects, suspects[0].ends()...)
	}
	return suspects
}

// upheaval weighs what the application has done to an entity that was archived as due.
func (e *entity) upheaval() int {
	switch {
	case e.archived == nil:
		return 0
	case e.deletedOn > 0 || e.parted:
		return 1000 + e.deletedOn
	}
	return len(e.contents)
}

// resembles reports whether the entity has ever had all the properties of an element, and its ends likewise.
func (e *entity) resembles(other *element) bool {
	if e.isNode() != (other.start == nil) {
		return false
	}
	if !e.isNode() && (!e.start.resembles(other.start) || !e.end.resembles(other.end)) {
		return false
	}
	return slices.ContainsFunc(e.contents, func(c content) bool {
		for key, value := range other.properties {
			if literal(c.properties[key]) != literal(value) {
				return false
			}
		}
		return c.pattern() == strings.TrimSuffix(other.pattern(), ":"+outOfRange)
	})
}
