params: {broker: {type: string}, name: {type: string}}
nodes:
  readings:
    r:
      kafka: {url: "{broker}", topic: "{name}"}
      columns: {id: int, speed: float}
  keep:
    r: readings
    w: {dataset: {name: "{name}", indexes: {by_id: id}}}
  tidy: {p: {compact: "{name}"}}
queries:
  bench_newest:
    params: {after: {type: int}}
    r: {dataset: "{name}", after: params.after}
    p: {group_by: []}
    w: {fields: {rows: count()}}
