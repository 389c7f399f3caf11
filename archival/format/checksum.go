package format

import "encoding/binary"

// A Checksum stands for a whole graph, in whatever order it is read. It covers each node's id, so it also proves that
// every relationship joins the right two nodes.
type Checksum struct {
	Nodes         int64 `json:"nodes"`
	Relationships int64 `json:"relationships"`
	Sum           Hash  `json:"sum,string"`
}

// AddNode adds the node with this id, whose content has this digest.
func (c *Checksum) AddNode(id int64, content Digest) {
	c.Nodes++
	c.add(content, id, -1)
}

// AddRelationship adds a relationship between the nodes with these ids.
func (c *Checksum) AddRelationship(start, end int64, content Content) {
	c.Relationships++
	c.add(content.Digest(), start, end)
}

// add sums, where an exclusive or would let two equal relationships cancel out.
func (c *Checksum) add(content Digest, first, second int64) {
	b := append(make([]byte, 0, 32), content[:]...)
	c.Sum += hashOf(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(b, uint64(first)), uint64(second)))
}

// Merge adds another part of the same graph.
func (c *Checksum) Merge(part Checksum) {
	c.Nodes += part.Nodes
	c.Relationships += part.Relationships
	c.Sum += part.Sum
}
