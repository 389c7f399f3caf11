// Package messages reads and writes the bodies of the AMQP messages that the agents exchange with DevOps Insights and
// other clients. It does no I/O.
//
// A client sends a Command to the request queue, or a stop message to an agent's own queue. An agent answers with a
// reply under the data key, or with a Health message under the health key. The JSON names are those of Insights, which
// calls a snapshot an "archival".
package messages

// maxSize is the length in bytes of the longest message that is read.
const maxSize = 256 << 10
