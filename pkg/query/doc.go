// Package query compiles a script's queries, publishes them, and answers calls
// from the indexes of datasets.
//
//	code      one version of a query's text; publishing adds one
//	data      a version of each dataset that the query reads
//	change    an entry in the query's log, decided by put-once: which code is served, and which data
//	snapshot  some code compiled for some data, with the chunks of its indexes
//
// A call starts from one row, its parameters, and passes it through stages: a join
// for r and for each lookup (join.go, with interval.go and cursor.go), the filter,
// the model, the groups, the fields, and then order and limit (result.go).
//
// It guarantees that:
//
//  1. A reply comes from one snapshot, and names it.
//  2. A parameter's value is a column's value, and never part of an expression.
//  3. A reply is whole or refused. Only the query's own limit leaves rows out, and the reply says so.
//  4. How a version's rows are divided into parts changes no reply.
//  5. A server keeps nothing that the store does not, and a call whose chunks are cached does not touch the store.
//  6. Data that does not fit the code is never served. What was served before stays, held against collection.
//  7. The datasets that one run writes switch in together.
package query
