queries:
  hard_accelerations:
    desc: The times at which a vehicle sped up hard, newest first.
    params:
      vehicle: {type: string}
      at_least: {default: 3.0, doc: "In metres per second squared."}
      since: {type: "datetime?"}
      top: 100
    r: {dataset: readings, key: params.vehicle, from: params.since}
    filter: r.acceleration >= params.at_least
    w:
      fields: {at: r.at, kmh: r.kmh, acceleration: r.acceleration}
      top: {order: at(desc), limit: params.top}

  distance_by_speed:
    desc: How far a vehicle went in each band of 30 km/h.
    params:
      vehicle: {type: string}
      since: {type: "datetime?"}
    r: {dataset: readings, key: params.vehicle, from: params.since}
    p: {group_by: [{from_kmh: int(math.Floor(r.kmh)) / 30 * 30}]}
    w:
      fields: {metres: sum(r.metres)}
      top: {order: from_kmh}
