// Package stored checks that this version opens what earlier ones stored, and
// refuses what later ones did.
//
// Each folder under testdata/fixtures was written by one version, and never changes:
//
//	local.zip          a local store's folder
//	cassandra.cql.gz   a Cassandra store's tables and rows, a statement a line
//	run.tar            an exported run
//	BACKEND.txt        commands on that store or archive, and what that version printed
//	BACKEND/           the files that those commands use: scripts and tokens
//
// testdata/job is how the next one is made:
//
//	eval "$(test/services env)"
//	go test ./test/stored -run TestAddFixture -add NAME
package stored
