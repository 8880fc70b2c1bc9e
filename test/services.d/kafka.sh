# One Kafka process, both broker and controller. It has a plain port, a port that asks for a
# password (SASL PLAIN or SCRAM) inside TLS, and a TLS port that wants a client certificate.
# shellcheck shell=bash disable=SC2154 # common.bash sets the variables.

kafka_version=4.4.0
kafka_jars=$cache/kafka-$kafka_version
kafka_port=$((first_port + 50))
kafka_password_port=$((first_port + 51))
kafka_certificate_port=$((first_port + 52))
kafka_controller_port=$((first_port + 53))
kafka_password=runnel-test-secret

kafka_java=(
	java -Xms64m -Xmx384m -XX:+ExitOnOutOfMemoryError -XX:+UseSerialGC -XX:TieredStopAtLevel=1
	-Djava.net.preferIPv4Stack=true -cp "$kafka_jars/*"
)

kafka_install() {
	use_java
	maven_install "$kafka_jars" org.apache.kafka kafka_2.13 $kafka_version
}

kafka_start() {
	local login=org.apache.kafka.common.security
	cat "$certificates"/server.{key,pem} >"$state/keystore.pem"
	cat >"$state/kafka.properties" <<-EOF
		process.roles=broker,controller
		node.id=1
		controller.quorum.voters=1@127.0.0.1:$kafka_controller_port
		controller.listener.names=CONTROLLER
		inter.broker.listener.name=PLAIN
		listeners=PLAIN://127.0.0.1:$kafka_port,PASSWORD://127.0.0.1:$kafka_password_port,CERTIFICATE://127.0.0.1:$kafka_certificate_port,CONTROLLER://127.0.0.1:$kafka_controller_port
		listener.security.protocol.map=PLAIN:PLAINTEXT,PASSWORD:SASL_SSL,CERTIFICATE:SSL,CONTROLLER:PLAINTEXT
		ssl.keystore.type=PEM
		ssl.keystore.location=$state/keystore.pem
		ssl.truststore.type=PEM
		ssl.truststore.location=$certificates/ca.pem
		listener.name.certificate.ssl.client.auth=required
		sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
		listener.name.password.plain.sasl.jaas.config=$login.plain.PlainLoginModule required user_runnel="$kafka_password";
		listener.name.password.scram-sha-256.sasl.jaas.config=$login.scram.ScramLoginModule required;
		listener.name.password.scram-sha-512.sasl.jaas.config=$login.scram.ScramLoginModule required;
		log.dirs=$state/data
		auto.create.topics.enable=false
		offsets.topic.replication.factor=1
		offsets.topic.num.partitions=1
		transaction.state.log.replication.factor=1
		transaction.state.log.min.isr=1
		transaction.state.log.num.partitions=1
		num.network.threads=1
		num.io.threads=2
		# A killed broker is let back in only when its session has run out.
		broker.session.timeout.ms=3000
		broker.heartbeat.interval.ms=500
		# Tests wait for compaction, and leave topics behind.
		log.cleaner.backoff.ms=200
		log.cleaner.dedupe.buffer.size=8388608
		log.segment.delete.delay.ms=1000
		log.retention.hours=2
	EOF
	if [[ ! -e $state/data/meta.properties ]]; then
		"${kafka_java[@]}" kafka.tools.StorageTool format --cluster-id runnel-test-services --config "$state/kafka.properties" \
			--add-scram "SCRAM-SHA-256=[name=runnel,password=$kafka_password]" \
			--add-scram "SCRAM-SHA-512=[name=runnel,password=$kafka_password]" >"$state/format.log" 2>&1 ||
			fail "Kafka's storage could not be formatted; see $state/format.log"
	fi
	launch kafka "${kafka_java[@]}" kafka.Kafka "$state/kafka.properties"
}

# The port serves once the broker has joined its cluster: an ApiVersions request is answered with its number, 7.
kafka_answers() {
	connect "$kafka_port" && printf '\0\0\0\x0a\0\x12\0\0\0\0\0\x07\xff\xff' >&3 && [[ $(reply) == ????????00000007* ]]
}

kafka_env() {
	publish RUNNEL_TEST_KAFKA "kafka://127.0.0.1:$kafka_port"
	publish RUNNEL_TEST_KAFKA_PASSWORD "kafka://runnel:$kafka_password@127.0.0.1:$kafka_password_port"
	publish RUNNEL_TEST_KAFKA_CERTIFICATE "kafka://127.0.0.1:$kafka_certificate_port"
	publish RUNNEL_TEST_CERTIFICATES "$certificates"
}
