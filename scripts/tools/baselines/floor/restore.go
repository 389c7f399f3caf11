package main

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"
)

// measureRestore holds the due entities in memory and times deleting them, and then creating them again.
func measureRestore(s source) map[string]any {
	entities := 0
	nodes := map[string][]any{} // by their labels in Cypher; rows of id and properties
	s.stream(dueNodes, func(row []any) {
		var labels strings.Builder
		for _, label := range row[3].([]any) {
			labels.WriteString(":`" + label.(string) + "`")
		}
		nodes[labels.String()] = append(nodes[labels.String()], []any{row[0], row[2]})
		entities++
	})
	relationships := map[string][]any{} // by type; rows of start id, end id and properties
	s.stream(dueRelationships, func(row []any) {
		typeAndEnds := row[3].([]any)
		typeName := typeAndEnds[0].(string)
		relationships[typeName] = append(relationships[typeName], []any{typeAndEnds[1], typeAndEnds[2], row[2]})
		entities++
	})

	start := time.Now()
	s.stream("MATCH (n:DATA) WHERE n.inSightsTime < $cutoff "+
		"CALL (n) { DETACH DELETE n } IN TRANSACTIONS OF 5000 ROWS", nil)
	deleteSeconds := time.Since(start).Seconds()

	start = time.Now()
	newIDs := s.createNodes(nodes)
	s.createRelationships(relationships, newIDs)
	return map[string]any{"entities": entities, "delete": deleteSeconds, "restore": time.Since(start).Seconds()}
}

// createNodes returns the new id for each old one.
func (s source) createNodes(byLabels map[string][]any) map[any]any {
	newIDs := map[any]any{}
	for _, labels := range slices.Sorted(maps.Keys(byLabels)) {
		create := "UNWIND $rows AS row CREATE (n" + labels + ") SET n = row[1] RETURN row[0], id(n)"
		for rows := range slices.Chunk(byLabels[labels], pageSize) {
			for _, record := range s.write(create, rows) {
				newIDs[record.Values[0]] = record.Values[1]
			}
		}
	}
	return newIDs
}

func (s source) createRelationships(byType map[string][]any, newIDs map[any]any) {
	for _, typeName := range slices.Sorted(maps.Keys(byType)) {
		create := "UNWIND $rows AS row MATCH (a) WHERE id(a) = row[0] MATCH (b) WHERE id(b) = row[1] " +
			"CREATE (a)-[r:`" + typeName + "`]->(b) SET r = row[2]"
		for rows := range slices.Chunk(byType[typeName], pageSize) {
			for _, row := range rows {
				ends := row.([]any)[:2]
				for side, oldID := range ends {
					if id, restored := newIDs[oldID]; restored {
						ends[side] = id
					}
				}
			}
			s.write(create, rows)
		}
	}
}

func (s source) write(query string, rows []any) []*neo4j.Record {
	params := map[string]any{"rows": rows}
	result := must(neo4j.ExecuteQuery(context.Background(), s.driver, query, params, neo4j.EagerResultTransformer))
	return result.Records
}
