package idset

// Groups sorts ids under a few names, such as labels. Make one with a literal.
type Groups[K comparable] map[K]*Set

// Add puts an id under a name.
func (g Groups[K]) Add(name K, id int64) {
	if g[name] == nil {
		g[name] = &Set{}
	}
	g[name].Add(id)
}

// Has reports whether an id is under this name.
func (g Groups[K]) Has(name K, id int64) bool { return g[name] != nil && g[name].Has(id) }

// NameOf returns a name under which the id is.
func (g Groups[K]) NameOf(id int64) (name K, found bool) {
	for name, ids := range g {
		if ids.Has(id) {
			return name, true
		}
	}
	return name, false
}
