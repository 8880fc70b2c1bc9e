# A Runnel cluster on one machine. See docs/deploying.md.
#
#   docker compose up --detach --build --wait --scale daemon=4
#   docker compose run --rm toolbelt run SCRIPT
#   docker compose run --rm toolbelt token create NAME --role admin --link    # prints a login link
#   docker compose --profile kafka up --detach --wait                         # adds a Kafka broker
name: runnel

x-runnel: &runnel
  build: .
  init: true
  # Output files belong to this user, who must be able to write to the shared folder.
  user: ${RUNNEL_USER:-1000:1000}
  environment:
    RUNNEL_STORE: cassandra://cassandra/runnel
    RUNNEL_QUEUE: amqp://runnel:${RUNNEL_QUEUE_PASSWORD:-runnel}@rabbitmq/
    RUNNEL_METRICS_LISTEN: 127.0.0.1:9090
  volumes:
    # Every process must see data files at the same path.
    - ${RUNNEL_DATA:-./examples}:/data
  depends_on:
    cassandra:
      condition: service_healthy
    rabbitmq:
      condition: service_healthy

services:
  cassandra:
    image: cassandra:5.0
    # The stock commit log acknowledges a write before it is on disk, and the image has no setting for that.
    entrypoint:
      - bash
      - -ec
      - |
        sed -i -e 's/^commitlog_sync:.*/commitlog_sync: batch/' -e '/^commitlog_sync_period/d' /etc/cassandra/cassandra.yaml
        grep -q '^commitlog_sync: batch' /etc/cassandra/cassandra.yaml
        exec docker-entrypoint.sh cassandra -f
    environment:
      MAX_HEAP_SIZE: 2G
      JVM_EXTRA_OPTS: -Dcassandra.cacheable_mutation_size_limit_bytes=65536
    ports:
      - 127.0.0.1:9042:9042
    volumes:
      - cassandra:/var/lib/cassandra
    healthcheck:
      test: [CMD, cqlsh, --execute, SELECT release_version FROM system.local]
      interval: 10s
      timeout: 10s
      start_period: 3m
    stop_grace_period: 1m
    restart: unless-stopped

  rabbitmq:
    image: rabbitmq:4.2
    hostname: rabbitmq # The broker files its data under its host's name.
    environment:
      RABBITMQ_DEFAULT_USER: runnel
      RABBITMQ_DEFAULT_PASS: ${RUNNEL_QUEUE_PASSWORD:-runnel}
    ports:
      - 127.0.0.1:5672:5672
    volumes:
      - rabbitmq:/var/lib/rabbitmq
    healthcheck:
      # rabbitmq-diagnostics, run as root during the first start, can leave a cookie that the broker cannot read.
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/5672"]
      interval: 10s
      timeout: 5s
      start_period: 1m
    restart: unless-stopped

  # Scripts reach it as kafka://kafka:19092, and programs on this machine as 127.0.0.1:9092.
  kafka:
    image: apache/kafka:4.1.0
    profiles: [kafka]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: INSIDE://:19092,OUTSIDE://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_NUM_PARTITIONS: 4
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_HEAP_OPTS: -Xms256m -Xmx512m
    ports:
      - 127.0.0.1:9092:9092
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/19092"]
      interval: 10s
      timeout: 5s
      start_period: 1m
    restart: unless-stopped

  daemon:
    <<: *runnel
    command: [daemon]
    scale: 2
    healthcheck:
      test: [CMD, python3, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:9090/healthz', timeout=3)"]
      interval: 10s
      timeout: 5s
      start_period: 30s
    restart: unless-stopped

  server:
    <<: *runnel
    # Only this machine reaches the port. A container's output is logged, so it prints no token.
    command: [serve, --listen, "0.0.0.0:6543", --plain-http, --no-first-token, --root, /data]
    ports:
      - 127.0.0.1:6543:6543
    healthcheck:
      test: [CMD, python3, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:6543/healthz', timeout=3)"]
      interval: 10s
      timeout: 5s
      start_period: 30s
    restart: unless-stopped

  toolbelt:
    <<: *runnel
    command: [--help]
    profiles: [tools]

volumes:
  cassandra:
  kafka:
  rabbitmq:
