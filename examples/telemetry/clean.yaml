# Cleans the readings that are new, indexes them, and keeps both datasets in a few parts.
nodes:
  plausible:
    r:
      dataset:
        name: raw_readings
        new: true
        # With these, the dataset counts as empty until the first messages arrive.
        columns: {vehicle: "string?", at: datetime, seconds: int, from_kmh: decimal1, to_kmh: decimal1}
    w:
      add: {vehicle: 'strings.ToUpper(strings.TrimSpace(r.vehicle ?? ""))'}
      having: w.vehicle != "" && w.seconds > 0 && least(w.from_kmh, w.to_kmh) >= 0 && greatest(w.from_kmh, w.to_kmh) <= 250
  measured:
    r: plausible
    w:
      fields:
        vehicle: r.vehicle
        at: r.at
        kmh: {type: decimal2, expression: (r.from_kmh + r.to_kmh) / 2}
        metres: {type: decimal2, expression: (r.from_kmh + r.to_kmh) * r.seconds / 7.2}
        acceleration: {type: decimal2, expression: (r.to_kmh - r.from_kmh) / (3.6 * r.seconds)}
  keep:
    r: measured
    w: {dataset: {name: readings, indexes: {by_vehicle: [vehicle, at]}}}
  tidy_raw: {p: {compact: raw_readings}}
  tidy: {p: {compact: readings}}
