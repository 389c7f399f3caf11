package e2e

import (
	"sync"

	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// An interceptor picks the faults of both proxies. It counts a command's messages, and makes one of them wait for the
// test to decide its fault.
type interceptor struct {
	mutex sync.Mutex
	seen  map[testbed.Message]int // nil while disarmed
	// identified says that the command has connected to Neo4j.
	identified bool

	// The message to intercept is the nth of its kind.
	kind        testbed.Message
	nth         int
	intercepted chan chan testbed.Fault

	later testbed.FaultPicker // for all other messages; may be nil
}

// arm begins a new count. When the nth message of a kind arrives, the result yields a channel, and the message waits
// until its fault is sent on that.
func (i *interceptor) arm(kind testbed.Message, nth int) <-chan chan testbed.Fault {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	i.seen = map[testbed.Message]int{}
	i.identified = false
	i.kind = kind
	i.nth = nth
	i.intercepted = make(chan chan testbed.Fault, 1)
	i.later = nil
	return i.intercepted
}

// pickLaterFaults lets picker choose the faults of the messages that follow, until disarm.
func (i *interceptor) pickLaterFaults(picker testbed.FaultPicker) {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	i.later = picker
}

// disarm releases an intercepted message that the test has not taken up, and returns the counts.
func (i *interceptor) disarm() map[testbed.Message]int {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	select {
	case decision := <-i.intercepted:
		decision <- testbed.NoFault
	default:
	}
	seen := i.seen
	i.seen = nil
	i.later = nil
	return seen
}

func (i *interceptor) pickFault(message testbed.Message) testbed.Fault {
	decision := make(chan testbed.Fault, 1)
	i.mutex.Lock()
	if message == testbed.Identify {
		i.identified = true
	}
	counted := i.seen != nil && !i.isConnecting(message)
	if counted {
		i.seen[message]++
	}
	switch {
	case counted && message == i.kind && i.seen[message] == i.nth:
		i.intercepted <- decision
	case i.later != nil:
		decision <- i.later(message)
	default:
		decision <- testbed.NoFault
	}
	i.mutex.Unlock()
	return <-decision
}

// isConnecting reports whether a message belongs to the start of a command, which by design tries each server only
// once. A restore searches the archive before it connects to Neo4j.
func (i *interceptor) isConnecting(message testbed.Message) bool {
	switch message {
	case testbed.Search, testbed.Save:
		return false
	case testbed.Identify:
		return true
	case testbed.Statement:
		return !i.identified || len(i.seen) == 0
	default:
		return len(i.seen) == 0
	}
}
