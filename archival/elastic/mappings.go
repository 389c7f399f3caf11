package elastic

import (
	"github.com/coldgraph/coldgraph/archival"
)

// A fieldName is a searchable member of a document.
type fieldName string

// The fields of entity documents. docs/format.md says what each holds.
const (
	fieldID       fieldName = "id"
	fieldRun      fieldName = "run" // receipts have it too
	fieldKey      fieldName = "key"
	fieldTime     fieldName = "time"
	fieldRevised  fieldName = "revised"
	fieldWasDue   fieldName = "again"
	fieldContext  fieldName = "context"
	fieldExcluded fieldName = "excluded"
	fieldUntil    fieldName = "until"
	fieldEnding   fieldName = "ending"
	fieldOrigin   fieldName = "origin"
	fieldLabels   fieldName = "labels"
	fieldEnds     fieldName = "ends"
	fieldEndTimes fieldName = "end_times"
	fieldSize     fieldName = "size" // only a large document has it
)

// The fields of receipts and of state records, and the name of any document's index.
const (
	fieldNodeIDs           fieldName = "node_ids"
	fieldRelationshipIDs   fieldName = "relationship_ids"
	fieldNodeCount         fieldName = "node_count"
	fieldRelationshipCount fieldName = "relationship_count"
	fieldRecordKind        fieldName = "kind"
	fieldIndex             fieldName = "_index"
)

// The fields of the access log.
const (
	fieldLogOrder    fieldName = "order" // the time in nanoseconds, since a date holds only milliseconds
	fieldLogUser     fieldName = "user"
	fieldLogAction   fieldName = "action"
	fieldLogSnapshot fieldName = "snapshot"
)

// The ways in which a field is mapped. Every structure costs write time, so each has only those that a query uses.
var (
	searchableNumber = object{"type": "long", "doc_values": false}
	searchableFlag   = object{"type": "boolean", "doc_values": false}
	searchableDate   = object{"type": "date", "format": "epoch_millis||strict_date_optional_time"}
	searchableWord   = object{"type": "keyword", "doc_values": false}
	storedText       = object{"type": "keyword", "index": false, "doc_values": false}
	storedJSON       = object{"type": "object", "enabled": false}
)

// The mapped fields of each kind of index.
var (
	entityFields = object{
		"stamp":      object{"type": "keyword", "index": false}, // the header, which is read from doc values
		"id":         searchableNumber,
		"run":        searchableNumber,
		"key":        searchableNumber,
		"origin":     searchableNumber,
		"time":       searchableDate,
		"revised":    searchableFlag,
		"again":      searchableFlag,
		"context":    searchableFlag,
		"excluded":   searchableFlag,
		"until":      object{"type": "long"},
		"ending":     object{"type": "keyword"},
		"seal":       storedText,
		"rewritten":  storedText,
		"size":       object{"type": "long"},
		"properties": storedJSON,
	}
	nodeFields = with(entityFields, object{
		"labels": object{"type": "keyword", "doc_values": false, "ignore_above": archival.MaxSearchableLabel},
	})
	relationshipFields = with(entityFields, object{
		"ends":      searchableNumber,
		"end_times": searchableDate,
		"start":     storedText,
		"end":       storedText,
		"type":      storedText,
	})
	schemaFields = object{
		"kind":       storedText,
		"name":       storedText,
		"properties": storedJSON,
	}
	stateFields = object{
		"kind":  object{"type": "keyword"},
		"at":    searchableDate,
		"needs": storedText,
		"body":  storedJSON,
	}
	accessLogFields = object{
		"at":       searchableDate,
		"order":    object{"type": "long"},
		"user":     searchableWord,
		"action":   searchableWord,
		"snapshot": searchableWord,
		"body":     storedJSON,
	}
	receiptFields = object{
		"run":                searchableNumber,
		"node_ids":           searchableNumber,
		"relationship_ids":   searchableNumber,
		"node_count":         object{"type": "long"},
		"relationship_count": object{"type": "long"},
		"body":               storedJSON,
	}
)
