package main

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
)

// setUp starts the server that a workload needs, and runs its Setup.
func (b *bench) setUp(ctx context.Context, w *workload, folder string) error {
	if w.Postgres {
		database, err := b.startPostgres(ctx)
		if err != nil {
			return err
		}
		w.Run = slices.Concat(w.Run, []string{"--set", "database=" + database})
	}
	if w.Setup == nil {
		return nil
	}
	_, err := b.runPython(ctx, folder, w.Setup)
	return err
}

func (b *bench) runPython(ctx context.Context, folder string, arguments []string) (sample, error) {
	if err := b.installPeers(); err != nil {
		return sample{}, err
	}
	return execute(b.command(ctx, folder, b.python(arguments...)...))
}

// startPostgres returns the server's URL without its password, which all later processes find in their environment.
func (b *bench) startPostgres(ctx context.Context) (string, error) {
	say("starting PostgreSQL; test/services down stops it")
	exports, err := b.bringUp(ctx, "postgresql")
	if err != nil {
		return "", err
	}
	server, serverErr := exportedURL(exports, "RUNNEL_TEST_POSTGRES")
	psql, psqlErr := exportedURL(exports, "RUNNEL_TEST_PSQL")
	if err := errors.Join(serverErr, psqlErr); err != nil {
		return "", err
	}
	password, _ := server.User.Password()
	for name, value := range map[string]string{
		"PGHOST": server.Hostname(), "PGPORT": server.Port(), "PGUSER": server.User.Username(), "PGPASSWORD": password,
		"PGDATABASE": strings.TrimPrefix(server.Path, "/"), "PSQL": psql.Path,
	} {
		err = errors.Join(err, os.Setenv(name, value))
	}
	server.User = nil
	return server.String(), err
}
