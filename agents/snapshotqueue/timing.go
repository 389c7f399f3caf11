package snapshotqueue

import "time"

// timing holds an Agent's intervals and limits, so that a test can shorten them.
type timing struct {
	probeInterval time.Duration
	probeTimeout  time.Duration
	// faultGrace is how long a fault of the archive counts as an outage: enough for a node to restart.
	faultGrace time.Duration
	// requestTimeout is how long one request may keep the others waiting. RabbitMQ advises a consumer timeout of at
	// least five minutes.
	requestTimeout time.Duration
	// resendInterval is the time between offers of the replies that the broker has not taken.
	resendInterval time.Duration
}

var defaultTiming = timing{
	probeInterval:  5 * time.Second,
	probeTimeout:   15 * time.Second,
	faultGrace:     2 * time.Minute,
	requestTimeout: 2 * time.Minute,
	resendInterval: 15 * time.Second,
}
