package format

import "encoding/binary"

// A Checksum sums up a whole graph, and does not depend on the order in which that is read. It covers each node's id,
// so it also proves that every relationship joins the right two nodes.
type Checksum struct {
	Nodes         int64 `json:"nodes"`
	Relationships int64 `json:"relationships"`
	Sum           Hash  `json:"sum,string"`
}

// AddNode adds the node with this id, whose content has this digest.
func (c *Checksum) AddNode(id int64, content Digest) {
	const noSecondID = -1
	c.Nodes++
	c.add(content, id, noSecondID)
}

// AddRelationship adds a relationship between the nodes with these ids.
func (c *Checksum) AddRelationship(start, end int64, content Content) {
	c.Relationships++
	c.add(content.Digest(), start, end)
}

// add includes one entity. The hashes are summed, since with an exclusive or two equal relationships would cancel out.
func (c *Checksum) add(content Digest, firstID, secondID int64) {
	b := make([]byte, 0, 32)
	b = append(b, content[:]...)
	b = binary.BigEndian.AppendUint64(b, uint64(firstID))
	b = binary.BigEndian.AppendUint64(b, uint64(secondID))
	c.Sum += hashOf(b)
}

// Merge adds another part of the same graph.
func (c *Checksum) Merge(part Checksum) {
	c.Nodes += part.Nodes
	c.Relationships += part.Relationships
	c.Sum += part.Sum
}
