// Package differential checks the short form against DuckDB: each seeded random
// script is also written as SQL, and every table must have the same rows in both.
//
// Every table has a unique id, by which rows are paired. Whatever depends on row
// order is tried only on tables whose order Runnel promises, which is that of id.
package differential
