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

const definitionsIndex = "neo4j_index"

// An oldArchive is the indices to read: those of nodes, and then those of relationships.
type oldArchive struct {
	indices     []oldIndex
	definitions []string
}

type oldIndex struct {
	name  string
	kind  format.Kind
	limit int64 // of its sequence numbers
}

// kindOf knows the old archiver's indices by the fields that it adds. It is zero for any other index.
func kindOf(index archival.ForeignIndex) format.Kind {
	switch {
	case index.Ours || strings.HasPrefix(index.Name, ".") || strings.HasSuffix(index.Name, format.SchemaSuffix):
	case slices.Contains(index.Fields, typeKey) && slices.Contains(index.Fields, linkIDKey):
		return format.KindRelationship
	case slices.Contains(index.Fields, labelsKey):
		return format.KindDueNode
	}
	return 0
}

// holdsDefinitions allows for a prefix, which indices often get when they are restored beside others.
func holdsDefinitions(index archival.ForeignIndex) bool {
	return !index.Ours && strings.HasSuffix(index.Name, definitionsIndex)
}

func (i Import) discover(ctx context.Context) (old oldArchive, err error) {
	all, err := i.Old.Indices(ctx, "*")
	if err != nil {
		return old, AboutOldCluster(err)
	}
	chosen, err := i.chosen(ctx)
	if err != nil {
		return old, err
	}
	for _, index := range all {
		if index.Name == definitionsIndex || (chosen[index.Name] && holdsDefinitions(index)) {
			old.definitions = append(old.definitions, index.Name)
		}
	}
	for _, kind := range []format.Kind{format.KindDueNode, format.KindRelationship} {
		for _, index := range all {
			if kindOf(index) != kind || (len(chosen) > 0 && !chosen[index.Name]) {
				continue
			}
			limit, err := i.Old.SequenceLimit(ctx, index.Name)
			if err != nil {
				return old, AboutOldCluster(err)
			}
			old.indices = append(old.indices, oldIndex{index.Name, kind, limit})
		}
	}
	if len(old.indices) == 0 {
		return old, usererror.Invalid("--from-url", "no index there was written by the Insights archiver",
			"name the cluster in its elasticsearch_hostname_uri, with a login that may read its indices")
	}
	return old, nil
}

// chosen returns the old indices that were asked for by name.
func (i Import) chosen(ctx context.Context) (map[string]bool, error) {
	chosen := map[string]bool{}
	for _, pattern := range i.Indices {
		const mend = "name an index of nodes or relationships, such as git or from_jira_to_git, or leave it out to import all"
		if pattern == "" || strings.ContainsAny(pattern, `/?#%<>"| `) {
			return nil, usererror.Invalid("--index",
				fmt.Sprintf("%.60q is not the name of an index", pattern),
				mend)
		}
		found, err := i.Old.Indices(ctx, strings.ToLower(pattern))
		if err != nil {
			return nil, AboutOldCluster(err)
		}
		if found = slices.DeleteFunc(found, func(index archival.ForeignIndex) bool { return kindOf(index) == 0 && !holdsDefinitions(index) }); len(found) == 0 {
			return nil, usererror.Invalid("--index",
				fmt.Sprintf("%.60q leads to no index that the Insights archiver wrote", pattern),
				mend)
		}
		for _, index := range found {
			chosen[index.Name] = true
		}
	}
	return chosen, nil
}

// AboutOldCluster says that an error comes from the old cluster, and not from the archive's. It returns nil for nil.
func AboutOldCluster(err error) error {
	return usererror.Wrap("the old cluster", err)
}

// PasswordVariable holds the password for the old cluster.
const PasswordVariable = "COLDGRAPH_FROM_PASSWORD"
