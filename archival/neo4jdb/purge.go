package neo4jdb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"
)

// PurgeLimit is the longest that the server lets a deleting transaction live.
const PurgeLimit = 15 * time.Second

// ErrUnknownOutcome says that a commit was sent and not answered. Await the transaction, and then look at the source.
var ErrUnknownOutcome = errors.New("the commit was not answered")

// A Purge is one deleting transaction. Its steps are Lock, reading again, Delete and Commit; Close ends it in any state.
type Purge struct {
	selection *Selection
	name      string
	session   neo4j.SessionWithContext
	tx        neo4j.ExplicitTransaction
}

// BeginPurge opens a transaction that SHOW TRANSACTIONS lists with this name in its metadata.
func (s *Selection) BeginPurge(ctx context.Context, name string) (*Purge, error) {
	p := &Purge{selection: s, name: name, session: s.db.session(ctx, neo4j.AccessModeWrite)}
	var err error
	if p.tx, err = p.session.BeginTransaction(ctx, neo4j.WithTxTimeout(PurgeLimit), tagged(map[string]any{"purge": name})); err != nil {
		p.Close(ctx)
		return nil, s.db.explain(ctx, err)
	}
	return p, nil
}

// Close rolls back whatever was not committed.
func (p *Purge) Close(ctx context.Context) { _ = p.session.Close(context.WithoutCancel(ctx)) }

func (p *Purge) run(ctx context.Context, cypher string, values parameters, visit func([]any) error) error {
	result, err := p.tx.Run(ctx, cypher, values)
	return p.selection.db.drain(ctx, result, err, visit)
}

func (p *Purge) apply(ctx context.Context, cypher string, ids []int64) error {
	if len(ids) == 0 {
		return nil
	}
	return p.run(ctx, cypher, parameters{"ids": slices.Sorted(slices.Values(ids))}, nil)
}

// Lock keeps every writer off these entities, and off the nodes' keys under the labels in unique.
func (p *Purge) Lock(ctx context.Context, nodes, relationships []int64, unique []string) error {
	// Only a label's lock stops a new relationship on a dense node.
	cypher := "MATCH (n) WHERE id(n) IN $ids SET n:_ColdgraphLock REMOVE n:_ColdgraphLock"
	for _, label := range unique {
		// A MERGE then waits for the key, and not for a node that it has found and that is about to go.
		cypher += fmt.Sprintf(" FOREACH (_ IN CASE WHEN n:%s THEN [1] ELSE [] END | REMOVE n:%[1]s SET n:%[1]s)", Quote(label))
	}
	if err := p.apply(ctx, cypher, nodes); err != nil {
		return err
	}
	return p.apply(ctx, "MATCH ()-[r]->() WHERE id(r) IN $ids SET r._coldgraphLock = true REMOVE r._coldgraphLock", relationships)
}

// Nodes is Selection.Nodes within the transaction.
func (p *Purge) Nodes(ctx context.Context, ids []int64, detail Detail, visit func(*Node) error) error {
	return p.selection.nodesByID(ctx, p.run, ids, detail, visit)
}

// Relationships is Selection.Relationships within the transaction.
func (p *Purge) Relationships(ctx context.Context, ids []int64, detail Detail, visit func(*Relationship) error) error {
	return p.selection.relationshipsByID(ctx, p.run, ids, detail, visit)
}

// Delete never detaches: if a node has a relationship that is not listed, the commit fails.
func (p *Purge) Delete(ctx context.Context, nodes, relationships []int64) error {
	if err := p.apply(ctx, "MATCH ()-[r]->() WHERE id(r) IN $ids DELETE r", relationships); err != nil {
		return err
	}
	return p.apply(ctx, "MATCH (n) WHERE id(n) IN $ids DELETE n", nodes)
}

// Commit commits unless a writer waits for the transaction's locks, or permit, which it asks last, objects.
func (p *Purge) Commit(ctx context.Context, permit func() error) error {
	db := p.selection.db
	if err := db.giveWay(ctx, p.name); err != nil {
		return err
	}
	if err := permit(); err != nil {
		return err
	}
	err := p.tx.Commit(ctx)
	if err == nil {
		return nil
	}
	var answer *neo4j.Neo4jError
	if !errors.As(err, &answer) || answer.Classification() == "DatabaseError" || Failed(db.explain(ctx, err), Unreachable) {
		return fmt.Errorf("%w: %w", ErrUnknownOutcome, db.explain(ctx, err))
	}
	return db.explain(ctx, err)
}
