package database

import (
	"testing"
	"testing/synctest"

	"github.com/gocql/gocql"
	"github.com/stretchr/testify/assert"

	"github.com/runnel-etl/runnel/pkg/location"
)

func TestOnlyAnUpsertThatMayPassIsRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tries := 0
		failing := func(times int, cause error) error {
			tries = 0
			return persist(t.Context(), func() error {
				if tries++; tries <= times {
					return cause
				}
				return nil
			})
		}
		assert.NoError(t, failing(upsertTries-1, gocql.ErrTimeoutNoResponse))
		assert.ErrorIs(t, failing(upsertTries, gocql.ErrTimeoutNoResponse), location.ErrUnavailable)
		assert.ErrorIs(t, failing(1, gocql.MarshalError("misfit")), gocql.MarshalError("misfit"))
		assert.Equal(t, 1, tries)
	})
}
