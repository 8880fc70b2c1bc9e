// Package analysis holds the tests of the analysis nodes against their peers in
// Python, and of their results on both back ends and under crashes.
package analysis
