package main

import (
	"context"
	"slices"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"
)

// writePause lies between two writes of the application.
const writePause = 20 * time.Millisecond

// slowestWrites runs a statement again and again while work lasts. It returns the time that 99 in 100 stayed under.
func slowestWrites(statement string, work func()) time.Duration {
	ctx := context.Background()
	login := neo4j.BasicAuth("neo4j", stackVariable("NEO4J_PASSWORD"), "")
	driver := must(neo4j.NewDriverWithContext(stackVariable("NEO4J_URL"), login))
	defer driver.Close(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()

	var took []time.Duration
	for {
		start := time.Now()
		must(neo4j.ExecuteQuery(ctx, driver, statement, nil, neo4j.EagerResultTransformer))
		took = append(took, time.Since(start))
		select {
		case <-done:
			slices.Sort(took)
			return took[len(took)*99/100]
		case <-time.After(writePause):
		}
	}
}
