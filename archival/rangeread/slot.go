package rangeread

import "github.com/coldgraph/coldgraph/archival/format"

// A slot packs what the reader knows of a node into one word, since it keeps one for every node of a range. The three
// lowest bits are the Role, the next two are flags, and the rest is the Node.ID. An unknown node has the zero slot.
type slot uint64

const (
	roleMask     slot = 0b00111
	numberedFlag slot = 0b01000 // the node has an id
	emittedFlag  slot = 0b10000 // the sink has the node
	idShift           = 5
)

func chosenSlot(role Role) slot { return slot(role) }

func numberedSlot(role Role, id int64) slot { return slot(id)<<idShift | numberedFlag | slot(role) }

func (s slot) withRole(role Role) slot { return s&^roleMask | slot(role) }

func (s slot) role() Role     { return Role(s & roleMask) }
func (s slot) id() int64      { return int64(s >> idShift) }
func (s slot) numbered() bool { return s&numberedFlag != 0 }
func (s slot) emitted() bool  { return s&emittedFlag != 0 }

// A slotTable has the slots by Entity.WithoutID, and then by id. That takes less memory than a map of whole entities.
type slotTable map[format.Entity]map[int64]slot

func (t slotTable) of(node format.Entity) slot { return t[node.WithoutID()][node.ID] }

func (t slotTable) set(node format.Entity, value slot) {
	byID := t[node.WithoutID()]
	if byID == nil {
		byID = map[int64]slot{}
		t[node.WithoutID()] = byID
	}
	byID[node.ID] = value
}

// idsWith lists the entity ids of the nodes that have a role.
func (t slotTable) idsWith(role Role) []int64 {
	ids := []int64{} // never nil
	for _, byID := range t {
		for id, known := range byID {
			if known.role() == role {
				ids = append(ids, id)
			}
		}
	}
	return ids
}
