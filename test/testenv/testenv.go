// Package testenv lets a test depend on something that plain Go does not bring.
//
// Such a test skips when that thing is absent, except under `make test`, which
// provides everything and sets RUNNEL_TEST_REQUIRE so that nothing skips unseen.
package testenv

import (
	"os"
	"testing"
)

// Require returns the value of an environment variable that test/services sets.
func Require(t testing.TB, variable string) string {
	t.Helper()
	value := os.Getenv(variable)
	if value == "" {
		Missing(t, variable+" is not set; `make test` provides it")
	}
	return value
}

// Missing ends a test whose prerequisite is absent.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("RUNNEL_TEST_REQUIRE") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// Corpus returns the folder of public test files. They are not part of the
// project, so their absence always skips.
func Corpus(t testing.TB) string {
	t.Helper()
	folder := os.Getenv("RUNNEL_CORPUS")
	if folder == "" {
		t.Skip("RUNNEL_CORPUS does not name a folder of public test files")
	}
	return folder
}
