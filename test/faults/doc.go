// Package faults breaks things under the real binary, on real Cassandra and
// RabbitMQ servers of its own, and checks that no result changes.
//
// Every process reaches Cassandra through a proxy that reads its requests. A
// seed picks one of a job's chunk transfers; the proxy holds the job there, so
// that the fault is sure to hit work in flight. docs/faults.md lists the cases.
package faults
