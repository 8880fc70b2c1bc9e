package location_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/location"
)

func TestADatabaseGetsItsPasswordBack(t *testing.T) {
	starter := location.New(location.Options{})
	daemon := location.New(location.Options{Credentials: map[string]string{"postgres://db.test": "p@ss"}})
	stored := starter.Conceal("postgres://ann:p%40ss@db.test/shop?sslmode=require")
	assert.Equal(t, "postgres://ann:REDACTED@db.test/shop?sslmode=require", stored)
	for _, files := range []*location.Files{starter, daemon} {
		server, confined, err := files.Database(stored)
		require.NoError(t, err)
		assert.False(t, confined)
		assert.Equal(t, "postgres://ann:p%40ss@db.test:5432/shop?sslmode=require", server.String())
		_, _, err = files.Database("postgres://ann:REDACTED@other.test/shop")
		assert.ErrorContains(t, err, "is not stored with a run")
	}
	_, _, err := location.NewInMemory().Database("postgres://db.test/shop")
	assert.ErrorContains(t, err, "no database can be reached here")
	_, err = starter.Stat(t.Context(), stored)
	assert.ErrorContains(t, err, "this is a database")
}

// Nothing here connects: Database only says where a client may go.
func TestADatabaseIsConfined(t *testing.T) {
	files := location.New(location.Options{}).Confined(&location.Confinement{Hosts: []string{"db.test:5432", "web.test"}})
	_, confined, err := files.Database("postgres://db.test/shop?sslmode=require")
	require.NoError(t, err)
	assert.True(t, confined)
	for _, url := range []string{
		"postgres://web.test/shop", "postgres://db.test:5433/shop", "cassandra://db.test/shop", "POSTGRES://other.test/shop",
		"postgres://db.test/shop?host=other.test", "postgres://db.test/shop?%68ost=other.test", "postgres://db.test/shop?passfile=a",
	} {
		_, _, err := files.Database(url)
		assert.ErrorIs(t, err, location.ErrConfined, url)
		assert.ErrorIs(t, files.Allows(url, false), location.ErrConfined, url)
	}
	for _, url := range []string{"postgres:///shop", "postgres://other.test,db.test/shop", "postgres://ann:12/secret@db.test/shop", "host=db.test password=secret"} {
		_, _, err := files.Database(url)
		require.Error(t, err, url)
		assert.NotContains(t, err.Error(), "secret")
	}
}
