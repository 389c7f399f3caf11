package config

import (
	"slices"
	"strings"
	"testing"
)

func TestExamineGoesOnAfterAFault(t *testing.T) {
	sections := []string{
		"timezone", "neo4j", "elasticsearch", "archive.rules[0]", "archive.rules[1]", "archive.keys", "snapshots",
	}
	for _, c := range []struct {
		text, variable string
		faults         int
		unsound        string
	}{
		{text: "neo4j: {user: a}"},
		{
			text:    "neo4j: {ulr: x}\nelasticsearch: {shards: 0}\narchive: {batch_size: many}",
			faults:  3,
			unsound: "neo4j elasticsearch",
		},
		{
			text:     "timezone: Mars\narchive: {rules: [{label: A}, {label: B, tmie: t}]}",
			variable: "COLDGRAPH_SNAPSHOTS_PORTS=1",
			faults:   3,
			unsound:  "timezone archive.rules[1] snapshots",
		},
		{
			text:    "neo4J: {url: bolt://db}\nelasticsearch: {prefix: a}\narchive: {delete: no}",
			faults:  1,
			unsound: "timezone neo4j snapshots",
		},
		{
			text:     "neo4j: [",
			variable: "COLDGRAPH_ELASTICSEARCH_URL=http://es",
			faults:   1,
			unsound:  "timezone neo4j archive.rules[0] archive.rules[1] archive.keys snapshots",
		},
	} {
		examination := Examine(writeFile(t, c.text), []string{c.variable})
		unsound := slices.DeleteFunc(slices.Clone(sections), func(key string) bool { return examination.Sound(key) })
		if len(examination.Faults) != c.faults || strings.Join(unsound, " ") != c.unsound {
			t.Errorf("%q: %q are in doubt, for %v", c.text, unsound, examination.Faults)
		}
	}
}
