package doctor

import (
	"context"

	"github.com/coldgraph/coldgraph/agents/rabbit"
)

func (e *examiner) brokerArea() area {
	return area{
		name:   "Broker",
		needs:  []string{"amqp"},
		checks: []check{{name: "login", run: e.checkBrokerLogin}},
	}
}

func (e *examiner) checkBrokerLogin(ctx context.Context) findings {
	broker := e.config.AMQP
	if broker.URL == "" && e.config.Snapshots.OnKubernetes() {
		return ok("none is set, so the transfer agents find requests in the archive")
	}
	if broker.URL == "" {
		return ok("none is set, so `serve` and the snapshot commands build snapshots themselves")
	}
	if err := rabbit.Check(ctx, broker); err != nil {
		return foundError(Fault, err)
	}
	return ok("%s accepts the login", rabbit.Address(broker))
}
