package importer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// PasswordVariable is the environment variable that holds the password for the old cluster.
const PasswordVariable = "COLDGRAPH_FROM_PASSWORD"

// definitionsIndex is the old index that holds the statements that create the source's Neo4j indexes.
const definitionsIndex = "neo4j_index"

// An oldArchive is the old indices that an import reads.
type oldArchive struct {
	indices     []oldIndex // those of nodes, and then those of relationships
	definitions []string   // the names of the indices that hold definitions
}

// An oldIndex holds nodes or relationships.
type oldIndex struct {
	name          string
	kind          format.Kind
	sequenceLimit int64 // above the sequence number of each of its documents
}

// AboutOldCluster says that an error comes from the old cluster, and not from the archive's. It returns nil for nil.
func AboutOldCluster(err error) error {
	return usererror.Wrap("the old cluster", err)
}

// discover finds the old indices that were asked for, or all of them.
func (i Import) discover(ctx context.Context) (oldArchive, error) {
	all, err := i.Old.Indices(ctx, "*")
	if err != nil {
		return oldArchive{}, AboutOldCluster(err)
	}
	chosen, err := i.chosenIndices(ctx)
	if err != nil {
		return oldArchive{}, err
	}

	var old oldArchive
	for _, index := range all {
		if index.Name == definitionsIndex || (chosen[index.Name] && holdsDefinitions(index)) {
			old.definitions = append(old.definitions, index.Name)
		}
	}
	for _, kind := range []format.Kind{format.KindNode, format.KindRelationship} {
		for _, index := range all {
			wanted := len(chosen) == 0 || chosen[index.Name]
			if !wanted || kindOf(index) != kind {
				continue
			}
			limit, err := i.Old.SequenceLimit(ctx, index.Name)
			if err != nil {
				return oldArchive{}, AboutOldCluster(err)
			}
			old.indices = append(old.indices, oldIndex{name: index.Name, kind: kind, sequenceLimit: limit})
		}
	}
	if len(old.indices) == 0 {
		return oldArchive{}, usererror.Invalid("--from-url", "no index there was written by the Insights archiver",
			"name the cluster in its elasticsearch_hostname_uri, with a login that may read its indices")
	}
	return old, nil
}

// chosenIndices returns the names of the old indices that Import.Indices leads to. Each pattern must lead to one.
func (i Import) chosenIndices(ctx context.Context) (map[string]bool, error) {
	const notInIndexNames = `/?#%<>"| `
	chosen := map[string]bool{}
	for _, pattern := range i.Indices {
		if pattern == "" || strings.ContainsAny(pattern, notInIndexNames) {
			return nil, invalidPattern(pattern, "is not the name of an index")
		}
		indices, err := i.Old.Indices(ctx, strings.ToLower(pattern))
		if err != nil {
			return nil, AboutOldCluster(err)
		}
		indices = slices.DeleteFunc(indices, func(index archival.ForeignIndex) bool {
			return kindOf(index) == 0 && !holdsDefinitions(index)
		})
		if len(indices) == 0 {
			return nil, invalidPattern(pattern, "leads to no index that the Insights archiver wrote")
		}
		for _, index := range indices {
			chosen[index.Name] = true
		}
	}
	return chosen, nil
}

func invalidPattern(pattern, fault string) error {
	return usererror.Invalid("--index", fmt.Sprintf("%.60q %s", pattern, fault),
		"name an index of nodes or relationships, such as git or from_jira_to_git, or leave it out to import all")
}

// kindOf recognises the old archiver's indices by the fields that it adds. It returns zero for any other index.
func kindOf(index archival.ForeignIndex) format.Kind {
	isSystemIndex := strings.HasPrefix(index.Name, ".")
	switch {
	case index.Ours || isSystemIndex || strings.HasSuffix(index.Name, format.SchemaSuffix):
		return 0
	case slices.Contains(index.Fields, typeKey) && slices.Contains(index.Fields, relationshipIDKey):
		return format.KindRelationship
	case slices.Contains(index.Fields, labelsKey):
		return format.KindNode
	}
	return 0
}

// holdsDefinitions allows for a prefix, which indices often get when they are restored beside others.
func holdsDefinitions(index archival.ForeignIndex) bool {
	return !index.Ours && strings.HasSuffix(index.Name, definitionsIndex)
}
