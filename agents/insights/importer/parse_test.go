package importer

import (
	"encoding/json"
	"testing"
)

func TestParseDefinition(t *testing.T) {
	for statement, want := range map[string]string{
		"CREATE RANGE INDEX `git_ref` FOR (n:`GIT`) ON (n.`ref`)": `{"name":"git_ref","type":"RANGE","labels":["GIT"],"properties":["ref"]}`,
		"INDEX ON :GIT(commitId, repo)":                           `{"name":"index_GIT_commitId_repo","type":"RANGE","labels":["GIT"],"properties":["commitId","repo"]}`,
		"CREATE INDEX FOR (n:GIT) ON (n.ref)":                     `{"name":"index_GIT_ref","type":"RANGE","labels":["GIT"],"properties":["ref"]}`,
		"CREATE BTREE INDEX `a``b` FOR (n:`A) B`) ON (n.`x.y`, n.`z`) OPTIONS {indexConfig: {`spatial.wgs-84.min`: [-180.0, -90.0]}, indexProvider: 'native-btree-1.0'}": "" +
			"{\"name\":\"a`b\",\"type\":\"RANGE\",\"labels\":[\"A) B\"],\"properties\":[\"x.y\",\"z\"]}",
		"CREATE TEXT INDEX `t` FOR ()-[r:`HAS`]-() ON (r.`note`)": `{"name":"t","type":"TEXT","relationship":true,"labels":["HAS"],"properties":["note"]}`,
		"CREATE FULLTEXT INDEX `f` FOR (n:`A`|`B`) ON EACH [n.`x`, n.`y`] OPTIONS {indexConfig: {`fulltext.analyzer`: 'english'}}": "" +
			`{"name":"f","type":"FULLTEXT","labels":["A","B"],"properties":["x","y"],"options":{"fulltext.analyzer":"english"}}`,
		"CREATE CONSTRAINT `c` FOR (n:`A`) REQUIRE (n.`x`) IS UNIQUE":        `{"name":"c","type":"RANGE","labels":["A"],"properties":["x"],"unique":true}`,
		"CREATE CONSTRAINT `k` ON (n:`A`) ASSERT (n.`x`, n.`y`) IS NODE KEY": `{"name":"k","type":"RANGE","labels":["A"],"properties":["x","y"],"unique":true}`,
		"CREATE LOOKUP INDEX `index_343aff4e` FOR (n) ON EACH labels(n)":     "null",
		"CREATE INDEX `i` FOR (n:`A`) ON (n.`x`); MATCH (n) DETACH DELETE n": "refused",
		"CREATE CONSTRAINT `e` FOR (n:`A`) REQUIRE (n.`x`) IS NOT NULL":      "refused",
		"CREATE INDEX `two` FOR (n:`A`|`B`) ON (n.`x`)":                      "refused",
		"": "refused",
	} {
		definition, err := parseDefinition(statement)
		got, _ := json.Marshal(definition)
		if err != nil {
			got = []byte("refused")
		}
		if string(got) != want {
			t.Errorf("%s\ngot  %s\nwant %s", statement, got, want)
		}
	}
}

func TestParseProperties(t *testing.T) {
	for source, want := range map[string]string{
		`{"z": 9007199254740993, "copy_to_ES": true, "a": 1.0, "none": null, "e": 1e-07, "l": [], "t": "\u00e9"}`: `{"a":1.0,"e":1e-07,"l":[],"t":"é","z":9007199254740993}`,
		`{"n": 9223372036854775808}`: "",
		`{"n": 1e999}`:               "",
		`{"l": [1, 1.5]}`:            "",
		`{"l": [null]}`:              "",
		`{"l": [[1]]}`:               "",
		`{"o": {"date": "2020"}}`:    "",
	} {
		properties, err := parseProperties(source)
		if got, _ := properties.AppendJSON(nil); (err != nil) != (want == "") || (err == nil && string(got) != want) {
			t.Errorf("%s gives %s, %v", source, got, err)
		}
	}
}
