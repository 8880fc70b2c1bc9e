# Paths are relative to the service's own folder.
cluster_name: runnel-test
num_tokens: 1
partitioner: org.apache.cassandra.dht.Murmur3Partitioner
endpoint_snitch: SimpleSnitch
storage_compatibility_mode: NONE
seed_provider:
  - class_name: org.apache.cassandra.locator.SimpleSeedProvider
    parameters:
      - seeds: "127.0.0.1:@STORAGE_PORT@"
listen_address: "@ADDRESS@"
rpc_address: "@ADDRESS@"
storage_port: @STORAGE_PORT@
native_transport_port: @PORT@
start_native_transport: true
auto_snapshot: false

authenticator: PasswordAuthenticator
client_encryption_options:
  enabled: true
  optional: true
  require_client_auth: true
  ssl_context_factory:
    class_name: org.apache.cassandra.security.PEMBasedSslContextFactory
  keystore: keystore.pem
  truststore: ../certificates/ca.pem

# A write is acknowledged only once it is on disk.
commitlog_sync: batch
commitlog_disk_access_mode: @ACCESS@
paxos_variant: v2

# Blobs stay off the heap, and are read through the page cache without a buffer between.
memtable_allocation_type: offheap_objects
memtable_heap_space: 256MiB
memtable_offheap_space: 2048MiB
memtable_flush_writers: 1
disk_access_mode: mmap
native_transport_max_request_data_in_flight: 256MiB
native_transport_max_request_data_in_flight_per_ip: 256MiB
concurrent_compactors: 1

# The tests keep every core busy.
read_request_timeout: 10s
write_request_timeout: 10s
