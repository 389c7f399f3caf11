package launch

import (
	"strings"
	"testing"
)

func TestUnusableImagesAreRefused(t *testing.T) {
	for _, test := range []struct{ kernelJar, want string }{
		{"lib/neo4j-kernel-4.3.2.jar", "too old"},
		{"/lib/neo4j-kernel-[0-9]*.jar", "not a Neo4j image"}, // The script's pattern matched no file.
	} {
		_, err := imageVersion("image", test.kernelJar)
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v", test.kernelJar, err)
		}
	}
}
