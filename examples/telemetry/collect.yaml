# Takes every message from Kafka into a dataset, as it was sent and exactly once.
params:
  broker: "kafka://127.0.0.1:9092"
  topic: telemetry

nodes:
  messages:
    r:
      kafka: {url: "{broker}", topic: "{topic}"}
      key: vehicle
      columns:
        at: datetime
        seconds: int
        from_kmh: {type: decimal1, from: speed.from}
        to_kmh: {type: decimal1, from: speed.to}
      rejects: {max: 1000}
  keep:
    r: messages
    w: {dataset: raw_readings}
