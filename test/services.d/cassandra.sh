# One Cassandra node that syncs every write and asks for a password. Its one
# port takes plain connections, and TLS ones with a client certificate.
# shellcheck shell=bash disable=SC2154 # common.bash sets the variables.

cassandra_version=5.0.9
cassandra_jars=$cache/cassandra-$cassandra_version
cassandra_port=$first_port
cassandra_address=127.0.0.${node:-1}

# The server shares a few cores with its clients, and its work is copying blobs. So it
# gets the cheapest collector and compiler, huge pages, and buffers that are used again.
cassandra_tuning=(
	-Xms1536m -Xmx1536m -Xmn512m -XX:MaxDirectMemorySize=2g -XX:+ExitOnOutOfMemoryError
	-XX:+UseParallelGC -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=128m
	-XX:+IgnoreUnrecognizedVMOptions -XX:+UseTransparentHugePages
	-Dcassandra.ring_delay_ms=100
	-Dcassandra.cacheable_mutation_size_limit_bytes=65536 -Dcassandra.dob_max_recycle_bytes=4194304
)
# The nodes of a ring share one machine, and need time to hear of each other.
if [[ $node ]]; then cassandra_tuning+=(-Xms768m -Xmx768m -Xmn256m -Dcassandra.ring_delay_ms=3000); fi
cassandra_malloc=glibc.malloc.hugetlb=1:glibc.malloc.mmap_threshold=33554432:glibc.malloc.trim_threshold=268435456:glibc.malloc.top_pad=67108864

cassandra_install() {
	use_java
	maven_install "$cassandra_jars" org.apache.cassandra cassandra-all $cassandra_version
}

cassandra_start() {
	local package modules=()
	for package in java.base/{jdk.internal.misc,jdk.internal.ref,sun.nio.ch,java.lang.ref} java.sql/java.sql \
		java.management.rmi/com.sun.jmx.remote.internal.rmi java.rmi/sun.rmi.{registry,server} jdk.unsupported/sun.misc; do
		modules+=("--add-exports=$package=ALL-UNNAMED")
	done
	for package in java.base/java.{lang,lang.module,lang.reflect,io,nio,net,math,util,util.concurrent,util.concurrent.atomic} \
		java.base/{sun.nio.ch,jdk.internal.{loader,ref,reflect,math,module,util.jar}} jdk.management/com.sun.management.internal; do
		modules+=("--add-opens=$package=ALL-UNNAMED")
	done
	cat "$certificates"/server.{key,pem} >"$state/keystore.pem"
	# A direct commit log is synced too, and much quicker, but not every file system has one.
	local access=legacy
	if dd if=/dev/zero of="$state/probe" bs=4096 count=1 oflag=direct 2>/dev/null; then access=direct; fi
	rm -f "$state/probe"
	local log=
	if [[ ${RUNNEL_SERVICES_COMMITLOG:-} == periodic ]]; then
		access=legacy log=$'s/^commitlog_sync: batch/commitlog_sync: periodic\\\ncommitlog_sync_period: 10000ms/'
	fi
	sed "s/@ADDRESS@/$cassandra_address/; s/@PORT@/$cassandra_port/; s/@STORAGE_PORT@/$((cassandra_port + 1))/; s/@ACCESS@/$access/; $log" \
		"$support/cassandra.yaml" >"$state/cassandra.yaml"
	# Few bcrypt rounds keep logins quick. JMX stays off.
	launch cassandra env GLIBC_TUNABLES="$cassandra_malloc" java "${cassandra_tuning[@]}" \
		"${modules[@]}" -javaagent:"$(echo "$cassandra_jars"/jamm-*.jar)" -Djdk.attach.allowAttachSelf=true \
		-Djava.net.preferIPv4Stack=true -Dlogback.configurationFile="$support/logback.xml" \
		-Dcassandra.config="file://${state// /%20}/cassandra.yaml" -Dcassandra.storagedir="$state/data" \
		-Dcassandra-foreground=yes -Dcassandra.skip_wait_for_gossip_to_settle=0 \
		-Dcassandra.superuser_setup_delay_ms=0 -Dcassandra.auth_bcrypt_gensalt_log2_rounds=4 -Dcassandra.shutdown_announce_in_ms=0 \
		-cp "$cassandra_jars/*" org.apache.cassandra.service.CassandraDaemon
}

# The port opens before the first user exists, so this logs in: STARTUP, AUTH_RESPONSE, and AUTH_SUCCESS back.
cassandra_answers() {
	connect "$cassandra_port" "$cassandra_address" &&
		printf '\x04\0\0\0\x01\0\0\0\x16\0\x01\0\x0bCQL_VERSION\0\x053.0.0' >&3 && reply >/dev/null &&
		printf '\x04\0\0\0\x0f\0\0\0\x18\0\0\0\x14\0cassandra\0cassandra' >&3 && [[ $(reply) == 8400000010* ]]
}

cassandra_env() {
	local server=cassandra://cassandra:cassandra@$cassandra_address:$cassandra_port
	publish RUNNEL_STORE "$server/runnel"
	publish RUNNEL_TEST_STORE "$server/runnel_test"
	publish RUNNEL_TEST_CERTIFICATES "$certificates"
}
