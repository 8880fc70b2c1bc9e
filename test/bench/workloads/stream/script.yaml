params: {broker: {type: string}, topic: {type: string}, dataset: {type: string}}
nodes:
  readings:
    r:
      kafka: {url: "{broker}", topic: "{topic}"}
      columns: {id: int, at: datetime, latitude: float, longitude: float, speed: float, fuel: decimal2, state: string}
      key: vehicle
      time: received
      partition: partition
      offset: offset
  keep:
    r: readings
    w: {dataset: "{dataset}"}
