package neo4jdb

import (
	"context"
	"fmt"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
)

const (
	// HiddenLabel stands in place of a node's labels between the two steps of a purge.
	HiddenLabel = "_ColdgraphPurged"
	// noteKey holds a hidden node's archive, its batch, and then its former labels. One list is cheaper to write than
	// three properties.
	noteKey = "_coldgraphPurged"
)

// A Note is what a hidden node says of itself. It is zero if a late writer has replaced all of the node's properties.
type Note struct {
	Archive format.Names
	Batch   string
	Labels  []string // the former ones
}

func noteFrom(column any) Note {
	note := texts(column)
	if len(note) < 2 {
		return Note{}
	}
	return Note{Archive: format.Names(note[0]), Batch: note[1], Labels: note[2:]}
}

// A HiddenNode is a node between the two steps of a purge.
type HiddenNode struct {
	ID     int64
	Note   Note
	Degree int64
	// bare has the node's own properties, and the labels that late writers gave it.
	bare format.Node
}

// Revealed returns the node as it would be if it had never been hidden.
func (h *HiddenNode) Revealed() format.Node {
	labels := slices.Concat(h.Note.Labels, h.bare.Labels)
	slices.Sort(labels)
	return format.Node{Labels: slices.Compact(labels), Properties: h.bare.Properties}
}

// A Labelled names a node and its labels.
type Labelled struct {
	ID     int64
	Labels []string
}

// Hide replaces the labels of nodes with HiddenLabel, so that no later statement finds them by label or index.
func (t *Transaction) Hide(ctx context.Context, archive format.Names, batch string, nodes []Labelled) error {
	return t.relabel(ctx, nodes, parameters{"note": []string{string(archive), batch}}, func(labels string) string {
		hide := "SET n." + noteKey + " = $note + $labels, n:" + HiddenLabel
		if labels == "" {
			return hide
		}
		return "REMOVE n" + labels + " " + hide
	})
}

// Reveal gives hidden nodes these labels again. It fails as Contended if one is no longer hidden.
func (t *Transaction) Reveal(ctx context.Context, nodes []Labelled) error {
	return t.relabel(ctx, nodes, parameters{}, func(labels string) string {
		reveal := "AND n:" + HiddenLabel + " REMOVE n:" + HiddenLabel + ", n." + noteKey
		if labels == "" {
			return reveal
		}
		return reveal + " SET n" + labels
	})
}

// relabel runs one statement for each set of labels, since labels cannot be parameters.
func (t *Transaction) relabel(ctx context.Context, nodes []Labelled, values parameters, change func(labels string) string) error {
	sets, groups := groupRows(len(nodes), func(i int) (string, Labelled) { return labelList(nodes[i].Labels), nodes[i] })
	for _, labels := range sets {
		var ids []int64
		for _, node := range groups[labels] {
			ids = append(ids, node.ID)
		}
		values["ids"] = ids
		values["labels"] = append([]string{}, groups[labels][0].Labels...)
		cypher := "MATCH (n) WHERE id(n) IN $ids " + change(labels) + " RETURN count(*)"
		err := t.run(ctx, cypher, values, func(row []any) error {
			if as[int64](row[0]) != int64(len(ids)) {
				return &Error{Failure: Contended, message: "another transaction has deleted a node"}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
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
	columns := "id(n), labels(n), properties(n), " + db.Server.degree()
	return db.seek(ctx, run, listed(ids), query{nodesInPack, columns, nil, WithProperties}, func(row []any) error {
		properties := as[map[string]any](row[2])
		node := &HiddenNode{ID: as[int64](row[0]), Note: noteFrom(properties[noteKey]), Degree: as[int64](row[3])}
		delete(properties, noteKey)
		node.bare = nodeFrom(row[1], properties)
		if at := slices.Index(node.bare.Labels, HiddenLabel); at >= 0 {
			node.bare.Labels = slices.Delete(node.bare.Labels, at, at+1)
			visit(node)
		}
		return nil
	})
}

// EachHidden visits the hidden nodes of an archive, and those that have lost their note.
func (db *Database) EachHidden(ctx context.Context, archive format.Names, visit func(id int64, batch string)) error {
	err := db.read(ctx, "MATCH (n:"+HiddenLabel+") RETURN id(n), n."+noteKey, nil, func(row []any) error {
		if note := noteFrom(row[1]); note.Archive == archive || note.Archive == "" {
			visit(as[int64](row[0]), note.Batch)
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("look for hidden nodes: %w", err)
	}
	return nil
}
