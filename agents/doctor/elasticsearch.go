package doctor

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/reconcile"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/words"
)

func (e *examiner) elasticsearchArea() area {
	withArchive := func(run func(context.Context, *elastic.Archive) findings) checkFunc {
		return ifConnected(e.archive, errNoElasticsearch, run)
	}
	return area{
		name:  "Elasticsearch",
		needs: []string{"elasticsearch"},
		checks: []check{
			{name: "login", run: e.checkElasticsearchLogin},
			{name: "version", run: withArchive(checkElasticsearchVersion)},
			{name: "privileges", run: withArchive(e.checkElasticsearchPrivileges)},
			{name: "health", run: withArchive(e.checkClusterHealth)},
			{name: "disk", run: withArchive(checkDisks)},
			{name: "shards", run: withArchive(e.checkShardLimit)},
			{name: "replicas", run: withArchive(e.checkReplicas)},
			{name: "backups", needs: []string{"backup"}, run: withArchive(e.checkBackups)},
			{name: "indices", run: withArchive(checkIndices)},
			{name: "safeguards", run: withArchive(e.checkHazards)},
			{name: "source", run: withArchive(e.checkSameSource)},
			{name: "aliases", run: withArchive(e.checkAliases)},
		},
	}
}

func (e *examiner) checkElasticsearchLogin(context.Context) findings {
	if _, err := e.archive(); err != nil {
		return foundError(Fault, err)
	}
	settings := e.config.Elasticsearch
	urls := strings.Join(settings.URL, ", ")
	switch {
	case settings.APIKey != "":
		return ok("%s, with an API key", urls)
	case settings.User != "":
		return ok("%s, as %s", urls, settings.User)
	default:
		return ok("%s, without a login", urls)
	}
}

func checkElasticsearchVersion(_ context.Context, archive *elastic.Archive) findings {
	return versionFinding(archive.Server, archive.Server.Tested(), elastic.TestedVersions)
}

func (e *examiner) checkElasticsearchPrivileges(ctx context.Context, archive *elastic.Archive) findings {
	hasLogin := e.config.Elasticsearch.User != "" || e.config.Elasticsearch.APIKey != ""
	missing, err := archive.MissingPrivileges(ctx, e.settingGrants()...)
	switch {
	case errors.Is(err, elastic.ErrNoPrivilegeCheck) && !hasLogin:
		return warning("security is off, so all who reach the server can read and delete the archive").
			withHint("switch it on, or keep the port private")
	case errors.Is(err, elastic.ErrNoPrivilegeCheck):
		return found(Unchecked, "%v", err).withHint("compare the login's with the role below")
	case err != nil:
		return unchecked(err)
	case len(missing) > 0:
		return fault("the login lacks %s", strings.Join(missing, ", ")).withHint("give it the role below")
	default:
		return ok("the login has all that is needed")
	}
}

// faultOrUnchecked is for a call whose error is itself the finding, unless the server did not answer the question.
func faultOrUnchecked(err error) findings {
	_, requestRefused := errors.AsType[*elastic.HTTPError](err)
	if requestRefused || errors.Is(err, errTimeout) || elastic.Transient(err) {
		return unchecked(err)
	}
	return foundError(Fault, err)
}

func checkIndices(ctx context.Context, archive *elastic.Archive) findings {
	if err := archive.CheckPrefix(ctx); err != nil {
		return faultOrUnchecked(err)
	}
	lost, err := archive.LostIndices(ctx)
	if err != nil {
		return faultOrUnchecked(err)
	}
	if len(lost) > 0 {
		return fault("the archive has lost %s", words.ShortList(lost)).
			withHint("restore that from a backup, and see `coldgraph verify` for the runs and dates affected")
	}
	return ok("none is lost under the prefix %s", archive.Names())
}

// checkHazards looks for templates, policies and settings that could weaken, hide or delete the archive.
func (e *examiner) checkHazards(ctx context.Context, archive *elastic.Archive) findings {
	hazards, err := archive.Hazards(ctx, e.possibleIndexKeys())
	if err != nil {
		return unchecked(err)
	}
	if len(hazards) == 0 {
		return ok("no template, policy or setting can weaken, hide or delete the archive")
	}
	var all findings
	for _, hazard := range hazards {
		status := faultOrWarning(hazard.Severity >= archival.Endangers)
		all = append(all, found(status, "%s", hazard.Problem()).withHint("%s", hazard.Hint)...)
	}
	return all
}

// possibleIndexKeys lists the indices to which a run may write. If Neo4j cannot be asked, it has those that the rules
// name.
func (e *examiner) possibleIndexKeys() []format.IndexKey {
	var labels, types []string
	if checker, err := e.ruleChecker(); err == nil {
		labels = slices.Clone(checker.Labels)
		types = slices.Clone(checker.Types)
	}
	for _, rule := range e.config.Archive.Rules {
		labels = append(labels, rule.Label)
		types = append(types, rule.Type)
	}
	keys := []format.IndexKey{{Kind: format.KindContextNode}}
	add := func(kind format.Kind, names []string) {
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			if name != "" && name != config.AnyLabel {
				keys = append(keys, format.IndexKey{Kind: kind, Name: name})
			}
		}
	}
	add(format.KindNode, labels)
	add(format.KindRelationship, types)
	return keys
}

// checkSameSource checks that the archive was not filled from another Neo4j database.
func (e *examiner) checkSameSource(ctx context.Context, archive *elastic.Archive) findings {
	source, err := e.source()
	if err != nil {
		return unchecked(errNoNeo4j)
	}
	err = reconcile.Reconciler{Source: source, Archive: archive}.Check(ctx)
	if refusal, refused := errors.AsType[*archival.Refusal](err); refused {
		return foundError(Fault, refusal)
	}
	if err != nil {
		return unchecked(err)
	}
	return ok("the archive is new, or belongs to this source")
}

func (e *examiner) checkAliases(ctx context.Context, archive *elastic.Archive) findings {
	if !e.config.Elasticsearch.PlainAliases {
		return ok("plain aliases are off")
	}
	missingAliases, err := archive.MissingAliases(ctx)
	if err != nil {
		return unchecked(err)
	}
	if len(missingAliases) == 0 {
		return ok("no plain alias is missing")
	}
	var all findings
	for _, missing := range missingAliases {
		alias := strings.TrimSpace("plain alias " + missing.Alias) // The name may be empty.
		finding := warning("%s has no %s: %s", missing.Index, alias, missing.Reason).withHint("use the full name")
		all = append(all, finding...)
	}
	return all
}
