// Package statistics holds the node kinds that describe a table or prepare it
// for a model: summary, correlation, split and fill.
//
// None of them holds a table in memory. Partial results merge in batch order,
// and ints and decimals stay exact wherever a result keeps their type.
package statistics
