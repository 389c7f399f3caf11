package importer

import (
	"encoding/json"
	"testing"
)

func TestParseDefinition(t *testing.T) {
	const refused = "refused"
	cases := []struct {
		statement string
		want      string // the definition as JSON, or refused
	}{
		{
			"CREATE RANGE INDEX `git_ref` FOR (n:`GIT`) ON (n.`ref`)",
			`{"name":"git_ref","type":"RANGE","labels":["GIT"],"properties":["ref"]}`,
		},
		{
			"INDEX ON :GIT(commitId, repo)",
			`{"name":"index_GIT_commitId_repo","type":"RANGE","labels":["GIT"],"properties":["commitId","repo"]}`,
		},
		{
			"CREATE INDEX FOR (n:GIT) ON (n.ref)",
			`{"name":"index_GIT_ref","type":"RANGE","labels":["GIT"],"properties":["ref"]}`,
		},
		{
			"CREATE BTREE INDEX `a``b` FOR (n:`A) B`) ON (n.`x.y`, n.`z`) " +
				"OPTIONS {indexConfig: {`spatial.wgs-84.min`: [-180.0, -90.0]}, indexProvider: 'native-btree-1.0'}",
			`{"name":"a` + "`" + `b","type":"RANGE","labels":["A) B"],"properties":["x.y","z"]}`,
		},
		{
			"CREATE TEXT INDEX `t` FOR ()-[r:`HAS`]-() ON (r.`note`)",
			`{"name":"t","type":"TEXT","relationship":true,"labels":["HAS"],"properties":["note"]}`,
		},
		{
			"CREATE FULLTEXT INDEX `f` FOR (n:`A`|`B`) ON EACH [n.`x`, n.`y`] " +
				"OPTIONS {indexConfig: {`fulltext.analyzer`: 'english'}}",
			`{"name":"f","type":"FULLTEXT","labels":["A","B"],"properties":["x","y"],` +
				`"options":{"fulltext.analyzer":"english"}}`,
		},
		{
			"CREATE CONSTRAINT `c` FOR (n:`A`) REQUIRE (n.`x`) IS UNIQUE",
			`{"name":"c","type":"RANGE","labels":["A"],"properties":["x"],"unique":true}`,
		},
		{
			"CREATE CONSTRAINT `k` ON (n:`A`) ASSERT (n.`x`, n.`y`) IS NODE KEY",
			`{"name":"k","type":"RANGE","labels":["A"],"properties":["x","y"],"unique":true}`,
		},
		{"CREATE LOOKUP INDEX `index_343aff4e` FOR (n) ON EACH labels(n)", "null"},
		{"CREATE INDEX `i` FOR (n:`A`) ON (n.`x`); MATCH (n) DETACH DELETE n", refused},
		{"CREATE CONSTRAINT `e` FOR (n:`A`) REQUIRE (n.`x`) IS NOT NULL", refused},
		{"CREATE INDEX `two` FOR (n:`A`|`B`) ON (n.`x`)", refused},
		{"", refused},
	}
	for _, c := range cases {
		got := refused
		if definition, err := parseDefinition(c.statement); err == nil {
			encoded, _ := json.Marshal(definition)
			got = string(encoded)
		}
		if got != c.want {
			t.Errorf("%s\ngot  %s\nwant %s", c.statement, got, c.want)
		}
	}
}
