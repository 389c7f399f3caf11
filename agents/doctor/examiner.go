package doctor

import (
	"context"
	"errors"
	"sync"

	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/probe"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer/docker"
	"github.com/coldgraph/coldgraph/transfer/kubernetes"
)

// One check of each server reports why it cannot be reached. The others say only this.
var (
	errNoNeo4j         = errors.New("no connection to Neo4j")
	errNoElasticsearch = errors.New("no connection to Elasticsearch")
	errNoDocker        = errors.New("no connection to Docker")
	errNoKubernetes    = errors.New("no connection to Kubernetes")
)

// An examiner holds what the checks share. Each function asks its server once, for the first check that calls it.
type examiner struct {
	settings *config.Examination
	config   *config.Config

	source      func() (*neo4jdb.Database, error)
	ruleChecker func() (*probe.Checker, error)
	archive     func() (*elastic.Archive, error)
	cluster     func() (elastic.Cluster, error)
	docker      func() (dockerEngine, error)
	kubernetes  func() (kubernetesEngine, error)
	trialPod    func() (kubernetes.TrialPod, error)
}

// A dockerEngine is a Docker engine with the version that it reported.
type dockerEngine struct {
	*docker.Engine
	version string
}

// A kubernetesEngine is a Kubernetes engine with the version that its cluster reported.
type kubernetesEngine struct {
	*kubernetes.Engine
	version string
}

func newExaminer(ctx context.Context, settings *config.Examination) *examiner {
	e := &examiner{settings: settings, config: settings.Config}
	e.source = once(ctx, e.connectSource)
	e.ruleChecker = once(ctx, e.newRuleChecker)
	e.archive = once(ctx, e.connectArchive)
	e.cluster = once(ctx, e.readCluster)
	e.docker = once(ctx, e.connectDocker)
	e.kubernetes = once(ctx, e.connectKubernetes)
	e.trialPod = once(ctx, e.tryPod)
	return e
}

func once[T any](ctx context.Context, get func(context.Context) (T, error)) func() (T, error) {
	return sync.OnceValues(func() (T, error) { return get(ctx) })
}

func (e *examiner) connectSource(ctx context.Context) (*neo4jdb.Database, error) {
	if !e.settings.Sound("neo4j") {
		return nil, errFaultySettings
	}
	return neo4jdb.Connect(ctx, e.config.Neo4j)
}

func (e *examiner) newRuleChecker(ctx context.Context) (*probe.Checker, error) {
	source, err := e.source()
	if err != nil {
		return nil, errNoNeo4j
	}
	return probe.NewChecker(ctx, source)
}

func (e *examiner) connectArchive(ctx context.Context) (*elastic.Archive, error) {
	if !e.settings.Sound("elasticsearch") {
		return nil, errFaultySettings
	}
	return elastic.Connect(ctx, e.config.Elasticsearch)
}

func (e *examiner) readCluster(ctx context.Context) (elastic.Cluster, error) {
	archive, err := e.archive()
	if err != nil {
		return elastic.Cluster{}, errNoElasticsearch
	}
	return archive.Cluster(ctx)
}

// connectDocker returns an engine that is closed when ctx ends. If the engine does not answer, it is returned together
// with the error, since its address can still be checked.
func (e *examiner) connectDocker(ctx context.Context) (dockerEngine, error) {
	engine, err := docker.Open(e.config.Snapshots, e.config.Elasticsearch.Prefix)
	if err != nil {
		return dockerEngine{}, err
	}
	context.AfterFunc(ctx, engine.Close)
	version, err := engine.Version(ctx)
	return dockerEngine{Engine: engine, version: version}, err
}

// connectKubernetes returns an engine that is closed when ctx ends.
func (e *examiner) connectKubernetes(ctx context.Context) (kubernetesEngine, error) {
	engine, err := kubernetes.Open(e.config.Snapshots, e.config.Elasticsearch.Prefix)
	if err != nil {
		return kubernetesEngine{}, err
	}
	context.AfterFunc(ctx, engine.Close)
	version, err := engine.Version(ctx)
	return kubernetesEngine{Engine: engine, version: version}, err
}

func (e *examiner) tryPod(ctx context.Context) (kubernetes.TrialPod, error) {
	engine, err := e.kubernetes()
	if err != nil {
		return kubernetes.TrialPod{}, errNoKubernetes
	}
	return engine.TryPod(ctx)
}

func (e *examiner) close() {
	if source, err := e.source(); err == nil {
		source.Close()
	}
	if archive, err := e.archive(); err == nil {
		archive.Close()
	}
}

// ifConnected returns a check that calls run with a connection. Without one, it is unchecked because of errMissing.
func ifConnected[T any](connect func() (T, error), errMissing error, run func(context.Context, T) findings) checkFunc {
	return func(ctx context.Context) findings {
		connection, err := connect()
		if err != nil {
			return unchecked(errMissing)
		}
		return run(ctx, connection)
	}
}
