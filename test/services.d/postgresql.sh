# One PostgreSQL server that asks for a password. It refuses to run as root, so root runs it as nobody.
# shellcheck shell=bash disable=SC2154 # common.bash sets the variables.

postgresql_port=$((first_port + 40))
postgresql_password=runnel-test-secret

# Sets postgresql_home, which the server's account can reach, and postgresql_programs: the system's, or conda-forge's.
postgresql_install() {
	local program conda=$cache/postgresql-17
	postgresql_home=$state postgresql_account=()
	if [[ $(id -u) == 0 ]]; then
		need setpriv util-linux
		# Root's cache is closed to other accounts.
		[[ -d $state/home ]] || ln -sfn "$(mktemp -d /var/tmp/runnel-postgresql.XXXXXX)" "$state/home"
		postgresql_home=$(readlink "$state/home") conda=$postgresql_home/programs
		postgresql_account=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups env -C "$postgresql_home")
		chown nobody "$postgresql_home"
	fi
	for program in /usr/lib/postgresql/*/bin/initdb "$(command -v initdb)"; do
		[[ -x $program ]] && postgresql_programs=$(dirname "$program") && return
	done
	conda_install "$conda" postgresql=17 ||
		fail "PostgreSQL is missing; install it, for example with: sudo apt-get install postgresql"
	postgresql_programs=$conda/bin
}

postgresql_start() {
	local data=$postgresql_home/data
	if [[ ! -e $data/PG_VERSION ]]; then
		echo "$postgresql_password" >"$postgresql_home/password"
		chmod 644 "$postgresql_home/password"
		"${postgresql_account[@]}" "$postgresql_programs/initdb" --pgdata "$data" --username runnel --pwfile "$postgresql_home/password" \
			--auth scram-sha-256 --encoding UTF8 --locale C --no-sync >"$state/initdb.log"
	fi
	ln -sfn "$postgresql_programs" "$state/bin"
	launch postgresql "${postgresql_account[@]}" "$postgresql_programs/postgres" -D "$data" -h 127.0.0.1 -p "$postgresql_port" \
		-c unix_socket_directories= -c "runnel.state=$state/"
}

postgresql_answers() { "$state/bin/pg_isready" --quiet --host 127.0.0.1 --port "$postgresql_port"; }

postgresql_env() {
	publish RUNNEL_TEST_POSTGRES "postgres://runnel:$postgresql_password@127.0.0.1:$postgresql_port/postgres"
	publish RUNNEL_TEST_PSQL "$state/bin/psql"
}
