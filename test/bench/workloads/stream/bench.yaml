- name: stream
  about: 5M JSON messages of 150 bytes from 4 Kafka partitions into a dataset, beside a consumer that discards them
  driver: stream
  targets:
    - {of: local, figure: messages_per_second, at_least: 300000}
    - {of: cluster, figure: messages_per_second, at_least: 300000}
