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
	nodes, links := map[string][]any{}, map[string][]any{} // by labels, and by type
	entities := 0
	s.stream(dueQueries[0], func(row []any) {
		var labels strings.Builder
		for _, label := range row[3].([]any) {
			labels.WriteString(":`" + label.(string) + "`")
		}
		nodes[labels.String()], entities = append(nodes[labels.String()], []any{row[0], row[2]}), entities+1
	})
	s.stream(dueQueries[1], func(row []any) {
		link := row[3].([]any)
		links[link[0].(string)], entities = append(links[link[0].(string)], []any{link[1], link[2], row[2]}), entities+1
	})
	measures := measureDelete(s)

	start, moved := time.Now(), map[any]any{}
	for _, labels := range slices.Sorted(maps.Keys(nodes)) {
		for rows := range slices.Chunk(nodes[labels], pageSize) {
			for _, record := range s.write("UNWIND $rows AS row CREATE (n"+labels+") SET n = row[1] RETURN row[0], id(n)", rows) {
				moved[record.Values[0]] = record.Values[1]
			}
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(links)) {
		for rows := range slices.Chunk(links[kind], pageSize) {
			for _, row := range rows {
				for side, end := range row.([]any)[:2] {
					if id, restored := moved[end]; restored {
						row.([]any)[side] = id
					}
				}
			}
			s.write("UNWIND $rows AS row MATCH (a) WHERE id(a) = row[0] MATCH (b) WHERE id(b) = row[1] CREATE (a)-[r:`"+kind+"`]->(b) SET r = row[2]", rows)
		}
	}
	measures["restore"], measures["entities"] = time.Since(start).Seconds(), entities
	return measures
}

func (s source) write(query string, rows []any) []*neo4j.Record {
	return must(neo4j.ExecuteQuery(context.Background(), s.driver, query, map[string]any{"rows": rows}, neo4j.EagerResultTransformer)).Records
}

func measureDelete(s source) map[string]any {
	start := time.Now()
	deleted := s.stream("MATCH (n:DATA) WHERE n.inSightsTime < $cutoff CALL (n) { DETACH DELETE n } IN TRANSACTIONS OF 5000 ROWS", nil)
	return map[string]any{"delete": time.Since(start).Seconds(), "entities": deleted.NodesDeleted() + deleted.RelationshipsDeleted()}
}
