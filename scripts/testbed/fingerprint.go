package testbed

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j/dbtype"
)

// Fingerprint describes the graph, less its markers, in a sorted line for each node and relationship, without ids.
// Types and texts are the server's own, so two graphs with equal lines are equal whatever a codec makes of them. A
// relationship names its ends by their labels and a hash of their properties:
//
//	(["Order"] #5d41402a) {"at": INTEGER ["1600000000"]}
//	(["Order"] #5d41402a)-["FOR" {}]->(["Customer"] #7c211433)
func (g *Graph) Fingerprint() []string {
	g.t.Helper()
	valueType := "valueType(e[key])"
	if _, err := g.Try("RETURN valueType(1)"); err != nil {
		valueType = "null"
	}
	// Adding a value to an empty list makes a list of a scalar, and leaves a list as it is.
	properties := "[key IN keys(e) | [key, e[key], " + valueType + ", [item IN [] + e[key] | toString(item)]]]" +
		" AS properties"

	var lines []string
	nodeNames := map[any]string{} // by id
	nodes := g.Run("MATCH (e) WHERE NOT e:_Coldgraph RETURN id(e) AS id, labels(e) AS labels, " + properties)
	for _, row := range nodes {
		labels := slices.Sorted(slices.Values(texts(row["labels"])))
		content := describeProperties(row["properties"])
		name := fmt.Sprintf("(%q #%.4x)", labels, sha256.Sum256([]byte(content)))
		nodeNames[row["id"]] = name
		lines = append(lines, name+" "+content)
	}
	for _, row := range g.Run("MATCH (a)-[e]->(b) RETURN id(a) AS a, id(b) AS b, type(e) AS type, " + properties) {
		start, end := nodeNames[row["a"]], nodeNames[row["b"]]
		content := describeProperties(row["properties"])
		lines = append(lines, fmt.Sprintf("%s-[%q %s]->%s", start, row["type"], content, end))
	}
	slices.Sort(lines)
	return lines
}

func describeProperties(properties any) string {
	var described []string
	for _, property := range properties.([]any) {
		fields := property.([]any)
		key, value, valueType := fields[0], fields[1], fields[2]
		text := fmt.Sprintf("%q", fields[3])
		if len(text) > 300 {
			text = fmt.Sprintf("%.40s… (%d bytes, %x)", text, len(text), sha256.Sum256([]byte(text)))
		}
		described = append(described, fmt.Sprintf("%q: %s %s", key, typeName(value, valueType), text))
	}
	slices.Sort(described)
	return "{" + strings.Join(described, ", ") + "}"
}

// typeName is the server's valueType. The type that the value had on the wire fills two gaps: valueType takes a byte
// array for a list of integers, and Neo4j 4.4 has no valueType.
func typeName(value, valueType any) string {
	if _, ok := value.([]byte); ok {
		return "BYTES"
	}
	if name, ok := valueType.(string); ok {
		return strings.ReplaceAll(name, " NOT NULL", "")
	}
	return wireTypeName(value)
}

func wireTypeName(value any) string {
	switch value := value.(type) {
	case []any:
		if len(value) == 0 {
			return "LIST<NOTHING>"
		}
		return "LIST<" + wireTypeName(value[0]) + ">"
	case bool:
		return "BOOLEAN"
	case int64:
		return "INTEGER"
	case float64:
		return "FLOAT"
	case string:
		return "STRING"
	case dbtype.Date:
		return "DATE"
	case dbtype.LocalTime:
		return "LOCAL TIME"
	case dbtype.Time:
		return "ZONED TIME"
	case dbtype.LocalDateTime:
		return "LOCAL DATETIME"
	case time.Time:
		return "ZONED DATETIME"
	case dbtype.Duration:
		return "DURATION"
	case dbtype.Point2D, dbtype.Point3D:
		return "POINT"
	}
	return fmt.Sprintf("%T", value)
}
