package importer

import "testing"

func TestParseProperties(t *testing.T) {
	const source = `{"z": 9007199254740993, "copy_to_ES": true, "a": 1.0, "none": null, "e": 1e-07, "l": [], ` +
		`"t": "\u00e9"}`
	const want = `{"a":1.0,"e":1e-07,"l":[],"t":"é","z":9007199254740993}`
	properties, err := parseProperties(source)
	got, _ := properties.AppendJSON(nil)
	if err != nil || string(got) != want {
		t.Errorf("%s gives %s, %v", source, got, err)
	}

	notForNeo4j := []string{
		`{"n": 9223372036854775808}`,
		`{"n": 1e999}`,
		`{"l": [1, 1.5]}`,
		`{"l": [null]}`,
		`{"l": [[1]]}`,
		`{"o": {"date": "2020"}}`,
	}
	for _, source := range notForNeo4j {
		if properties, err := parseProperties(source); err == nil {
			t.Errorf("%s gives %v, and no error", source, properties)
		}
	}
}
