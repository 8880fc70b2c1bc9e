// Package dataset keeps the catalogue of datasets: named, versioned lists of
// parts that outlive the runs and keyspaces that wrote them.
//
//	dataset  versions 1, 2, 3 and so on, each decided by one put-once
//	version  a schema, indexes, input cursors and a list of parts; it adds at most one
//	part     rows in chunks, and a sorted copy of them for each index
//
// A part goes by the number of the version that added it, so a version lists its
// parts as a few spans of numbers, and an append costs the same at any age.
//
// It guarantees that:
//
//  1. A change is made whole or not at all, and once per key however often it is tried.
//     The rows of a file are appended once too, and a replace removes none newer than its own.
//  2. Cursors move in the decision that adds the rows read, and only from where they stand.
//  3. A version never changes, and keeps its chunks until it has expired, is not
//     held, and a grace period has passed.
//  4. Columns are only added at the end, so every part can be read with the
//     schema of any version that lists it. The columns that it lacks are null.
//
// Runs write through the node kinds of package nodes/dataset. Whoever has rows in
// memory, such as an HTTP route, calls Catalog.AppendRows and starts no run.
package dataset
