package neo4jdb

import (
	"context"
	"fmt"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
)

// A purge deletes a node in two steps: it hides the node, and deletes it in a later transaction. A late writer is a
// transaction that had found the node before it was hidden, and writes to it afterwards.

const (
	// HiddenLabel stands in place of a node's labels between the two steps of a purge.
	HiddenLabel = "_ColdgraphPurged"
	// noteKey is the property that holds a hidden node's Note, as a list of the archive, the batch and the former
	// labels. One list is cheaper to write than three properties.
	noteKey = "_coldgraphPurged"
)

// A Note records on a hidden node who hid it, and which labels it had. It is zero if a late writer has replaced all of
// the node's properties.
type Note struct {
	Archive format.Names
	Batch   string
	Labels  []string
}

func noteFrom(column any) Note {
	list := asList[string](column)
	if len(list) < 2 {
		return Note{}
	}
	return Note{Archive: format.Names(list[0]), Batch: list[1], Labels: list[2:]}
}

// A HiddenNode is a node between the two steps of a purge.
type HiddenNode struct {
	ID     int64
	Note   Note
	Degree int64

	lateLabels []string          // those that late writers gave it
	properties format.Properties // without the note
}

// Revealed returns the node as it would be if it had never been hidden.
func (h *HiddenNode) Revealed() format.Node {
	labels := slices.Concat(h.Note.Labels, h.lateLabels)
	slices.Sort(labels)
	return format.Node{Labels: slices.Compact(labels), Properties: h.properties}
}

// Hide replaces the labels of locked nodes with HiddenLabel, so that no later statement finds them by label or index.
// It fails as Contended if one no longer exists.
func (t *Transaction) Hide(ctx context.Context, archive format.Names, batch string, nodes []NodeLabels) error {
	if len(nodes) == 0 {
		return nil
	}
	// One statement takes every label from every node. One for each set of labels would take long to plan.
	var groups []any
	var labels []string
	for _, group := range byLabelSet(nodes) {
		note := append([]string{string(archive), batch}, group.labels...)
		groups = append(groups, parameters{"ids": group.ids, "note": note})
		labels = append(labels, group.labels...)
	}
	change := "SET n." + noteKey + " = group.note, n:" + HiddenLabel
	if len(labels) > 0 {
		change = "REMOVE n" + labelList(t.db.hiddenLabels.covering(labels)) + " " + change
	}
	cypher := "UNWIND $groups AS group MATCH (n) WHERE id(n) IN group.ids " + change
	return t.changeAll(ctx, cypher, parameters{"groups": groups}, len(nodes))
}

// Reveal gives hidden nodes these labels again. It fails as Contended if one is no longer hidden.
func (t *Transaction) Reveal(ctx context.Context, nodes []NodeLabels) error {
	for _, group := range byLabelSet(nodes) {
		cypher := "MATCH (n) WHERE id(n) IN $ids AND n:" + HiddenLabel + " REMOVE n:" + HiddenLabel + ", n." + noteKey
		if len(group.labels) > 0 {
			cypher += " SET n" + labelList(group.labels)
		}
		if err := t.changeAll(ctx, cypher, parameters{"ids": group.ids}, len(group.ids)); err != nil {
			return err
		}
	}
	return nil
}

// changeAll runs a statement on nodes, and fails as Contended unless it has found count of them.
func (t *Transaction) changeAll(ctx context.Context, cypher string, values parameters, count int) error {
	return t.run(ctx, cypher+" RETURN count(*)", values, func(row []any) error {
		if as[int64](row[0]) != int64(count) {
			return Contention("another transaction has deleted a node")
		}
		return nil
	})
}

// Hidden visits those of the nodes that are hidden.
func (db *Database) Hidden(ctx context.Context, ids []int64, visit func(*HiddenNode)) error {
	return db.readHidden(ctx, db.read, ids, visit)
}

// Hidden is Database.Hidden within the transaction.
func (t *Transaction) Hidden(ctx context.Context, ids []int64, visit func(*HiddenNode)) error {
	return t.db.readHidden(ctx, t.run, ids, visit)
}

func (db *Database) readHidden(ctx context.Context, run runner, ids []int64, visit func(*HiddenNode)) error {
	if len(ids) == 0 {
		return nil
	}
	query := packQuery{
		ids:            idList(ids),
		match:          matchNodesInPack,
		columns:        "id(n), labels(n), properties(n), " + db.Server.degreeCypher(),
		withProperties: true,
	}
	return db.readByID(ctx, run, query, func(row []any) error {
		properties := as[map[string]any](row[2])
		note := noteFrom(properties[noteKey])
		delete(properties, noteKey)
		node := nodeFrom(row[1], properties)
		hiddenAt := slices.Index(node.Labels, HiddenLabel)
		if hiddenAt < 0 {
			return nil
		}
		visit(&HiddenNode{
			ID:         as[int64](row[0]),
			Note:       note,
			Degree:     as[int64](row[3]),
			lateLabels: slices.Delete(node.Labels, hiddenAt, hiddenAt+1),
			properties: node.Properties,
		})
		return nil
	})
}

// EachHidden visits the hidden nodes of an archive, and those that have lost their note.
func (db *Database) EachHidden(ctx context.Context, archive format.Names, visit func(id int64, batch string)) error {
	const cypher = "MATCH (n:" + HiddenLabel + ") RETURN id(n), n." + noteKey
	err := db.read(ctx, cypher, nil, func(row []any) error {
		note := noteFrom(row[1])
		if note.Archive == archive || note.Archive == "" {
			visit(as[int64](row[0]), note.Batch)
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("look for hidden nodes: %w", err)
	}
	return nil
}
