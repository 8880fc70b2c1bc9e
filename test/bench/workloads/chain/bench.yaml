- name: chain
  about: 5M items from CSV through five small lookups, then totals
  groups: [suite, text]
  inputs: [orders, dimensions]
  sources: {items: items.csv, sellers: sellers.csv, states: states.csv, regions: regions.csv, calendar: calendar.csv, bands: bands.csv}
  outputs: [{file: totals.csv}]
  duckdb: [steps.sql]
  spark: [steps.sql]
  polars: chain
