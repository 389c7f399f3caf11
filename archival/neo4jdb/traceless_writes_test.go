package neo4jdb

import "testing"

func TestWritesThatAHiddenNodeWouldNotShow(t *testing.T) {
	for statement, want := range map[string]bool{
		"MATCH (o:Order {id: $id}) SET o.paid = true":                           false,
		"MATCH (o:Order {id: $id}) REMOVE o.note SET o:Paid":                    false,
		"MATCH (o:Order)-[r:BY]->(c) WHERE r.since = 1 SET o.paid = true":       false,
		"MATCH (o:Order), (c:Customer) CREATE (o)-[r:BY {at: 1}]->(c) RETURN r": false,
		"MATCH (o:Order {id: $id}) remove o:Open SET o:Paid":                    true,
		"MATCH (o:Order {id: $id}) REMOVE o.note, o:Open":                       true,
		"MATCH (o:Order)-[r:BY]->() SET o.paid = true, r.paid=true":             true,
		"MATCH (o:Order)-[r]->() SET o.paid = true REMOVE r.flag":               true,
		"MATCH (o:Order)<-[ link ]-() SET o.paid = true SET link += $more":      true,
	} {
		if mayWriteWithoutTrace(statement) != want {
			t.Errorf("%s: want %v", statement, want)
		}
	}
}
