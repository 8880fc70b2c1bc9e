// Package model checks Runnel against a model that is too simple to be wrong.
//
// Its tests make random scripts and input, work out every table one row at a
// time with maps and nested loops, and compare that with what the node kinds
// give under random batch, chunk and block sizes.
package model
