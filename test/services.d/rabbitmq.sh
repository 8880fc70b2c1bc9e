# One RabbitMQ node with a plain port, and a TLS port that wants a client certificate.
# shellcheck shell=bash disable=SC2154 # common.bash sets the variables.

rabbitmq_version=4.2.5
rabbitmq_port=$((first_port + 10))
rabbitmq_tls_port=$((first_port + 11))
rabbitmq_distribution_port=$((first_port + 12))
rabbitmq_epmd_port=$((first_port + 13))

# Puts rabbitmq-server and Erlang on PATH: from conda-forge, the system, or Debian's packages.
rabbitmq_install() {
	local conda=$cache/rabbitmq-$rabbitmq_version debian=$cache/rabbitmq-debian
	if conda_install "$conda" rabbitmq-server=$rabbitmq_version; then
		PATH=$conda/lib/rabbitmq/sbin:$conda/bin:$PATH
	elif PATH=/usr/lib/rabbitmq/bin:$PATH have rabbitmq-server; then
		PATH=/usr/lib/rabbitmq/bin:$PATH # The one in /usr/sbin insists on root.
	elif [[ -e $debian/.installed ]] || rabbitmq_unpack "$debian"; then
		export ERL_ROOTDIR=$debian/usr/lib/erlang
		PATH=$(echo "$debian"/usr/lib/rabbitmq/lib/*/sbin):$ERL_ROOTDIR/bin:$PATH
	else
		fail "RabbitMQ is missing; run 'sudo apt-get update' and try again, or install rabbitmq-server or micromamba"
	fi
}

rabbitmq_unpack() {
	local packages
	debian_lists rabbitmq-server || return
	packages=$(apt-cache depends --recurse --important rabbitmq-server | grep -E '^(rabbitmq-server|erlang-)' | grep -v hipe) || return
	# shellcheck disable=SC2086 # One word for each package.
	debian_unpack "$1" $packages || return
	# Debian's start script has its installed location written in.
	# shellcheck disable=SC2016 # The variable is for that script to expand.
	sed -i --follow-symlinks 's|ROOTDIR=/usr/lib/erlang|ROOTDIR=$ERL_ROOTDIR|' "$1/usr/lib/erlang/bin/erl"
}

rabbitmq_start() {
	cat >"$state/rabbitmq.conf" <<-EOF
		listeners.tcp.1 = 127.0.0.1:$rabbitmq_port
		listeners.ssl.1 = 127.0.0.1:$rabbitmq_tls_port
		distribution.listener.interface = 127.0.0.1
		ssl_options.cacertfile = $certificates/ca.pem
		ssl_options.certfile = $certificates/server.pem
		ssl_options.keyfile = $certificates/server.key
		ssl_options.verify = verify_peer
		ssl_options.fail_if_no_peer_cert = true
	EOF
	local tick=
	if [[ ${RUNNEL_SERVICES_CONSUMER_TIMEOUT:-} ]]; then
		echo "consumer_timeout = $RUNNEL_SERVICES_CONSUMER_TIMEOUT" >>"$state/rabbitmq.conf"
		tick=' -rabbit channel_tick_interval 250' # The timeout is otherwise checked once a minute.
	fi
	echo '[].' >"$state/plugins"
	# Left to itself, Erlang would start an epmd whose id nobody knows.
	ln -sf "$(erl -noinput -eval 'io:put_chars(os:getenv("BINDIR")), halt().')/epmd" "$state/epmd"
	launch resolver "$state/epmd" -address 127.0.0.1 -port "$rabbitmq_epmd_port"
	wait_until connect "$rabbitmq_epmd_port"
	# With RABBITMQ_ALLOW_INPUT the start script becomes the server instead of its parent.
	launch rabbitmq env HOME="$state" ERL_EPMD_ADDRESS=127.0.0.1 ERL_EPMD_PORT="$rabbitmq_epmd_port" \
		RABBITMQ_ALLOW_INPUT=1 RABBITMQ_NODENAME="runnel$instance@localhost" RABBITMQ_DIST_PORT="$rabbitmq_distribution_port" \
		RABBITMQ_CONF_ENV_FILE=/dev/null RABBITMQ_CONFIG_FILE="$state/rabbitmq.conf" RABBITMQ_ENABLED_PLUGINS_FILE="$state/plugins" \
		RABBITMQ_MNESIA_BASE="$state/data" RABBITMQ_LOG_BASE="$state" RABBITMQ_LOGS=- \
		RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS='-noinput -kernel inet_dist_use_interface {127,0,0,1}'"$tick" \
		rabbitmq-server -runnel_state "$state/"
}

# The protocol's greeting is answered by a method frame.
rabbitmq_answers() {
	connect "$rabbitmq_port" && printf 'AMQP\0\0\x09\x01' >&3 && [[ $(reply) == 01* ]]
}

rabbitmq_env() {
	publish RUNNEL_QUEUE "amqp://guest:guest@127.0.0.1:$rabbitmq_port/"
	publish RUNNEL_TEST_QUEUE "amqp://guest:guest@127.0.0.1:$rabbitmq_port/"
	publish RUNNEL_TEST_QUEUE_TLS "amqps://guest:guest@127.0.0.1:$rabbitmq_tls_port/"
	publish RUNNEL_TEST_CERTIFICATES "$certificates"
}
