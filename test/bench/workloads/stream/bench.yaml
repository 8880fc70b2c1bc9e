- name: stream
  about: 5M JSON messages of 150 bytes from 4 Kafka partitions into a dataset, beside a consumer that discards them
  driver: stream
  targets:
    - {of: local, figure: messages_per_second, at_least: 300000}
    - {of: cluster, figure: messages_per_second, at_least: 300000}
- name: stream-delay
  about: from sending a message until a query shows it, on a 1 s schedule, in an empty keyspace and after 10,000 runs
  groups: [stream]
  driver: delay
  targets:
    - {of: local, figure: empty_worst_seconds, at_most: 3}
    - {of: local, figure: crowded_worst_seconds, at_most: 3}
    - {of: cluster, figure: empty_worst_seconds, at_most: 3}
    - {of: cluster, figure: crowded_worst_seconds, at_most: 3}
