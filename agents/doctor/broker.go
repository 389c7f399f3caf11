package doctor

import (
	"context"

	"github.com/coldgraph/coldgraph/agents/rabbit"
)

func (v *visit) brokerChecks() []check {
	return []check{{"Broker", "login", []string{"amqp"}, v.checkBroker}}
}

func (v *visit) checkBroker(ctx context.Context) findings {
	if v.Config.AMQP.URL == "" {
		return ok("none is set, so `serve` and the snapshot commands build snapshots themselves")
	}
	if err := rabbit.Check(ctx, v.Config.AMQP); err != nil {
		return foundError(Fault, err)
	}
	return ok("%s accepts the login", rabbit.Address(v.Config.AMQP))
}
