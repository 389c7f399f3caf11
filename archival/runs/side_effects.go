package runs

// SideEffects are what a purge does to the nodes that stay in the source. A node counts under one label.
type SideEffects struct {
	// Lost counts the relationships that they lose, by label and type. One whose ends both stay counts for each.
	Lost map[string]map[string]int64 `json:"lost_relationships,omitempty"`
	// Isolated counts, by label, those that have no relationship left.
	Isolated map[string]int64 `json:"isolated_nodes,omitempty"`
}

// CountLost counts relationships of a type that nodes of a label lose.
func (e *SideEffects) CountLost(label, relationshipType string, more int64) {
	e.Lost = addedUnder(e.Lost, label, relationshipType, more)
}

// CountIsolated counts nodes of a label that lose their last relationship.
func (e *SideEffects) CountIsolated(label string, more int64) {
	e.Isolated = added(e.Isolated, label, more)
}
