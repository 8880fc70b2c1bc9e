- name: accounts
  about: 2M accounts and 20M narrow payments from CSV, a grouped left lookup on an int and a string
  groups: [suite, text, grouped-lookup]
  inputs: [payments]
  sources: {accounts: accounts.csv, payments: payments.csv}
  outputs: [{file: totals.csv}]
  duckdb: [steps.sql]
  spark: [steps.sql]
  polars: accounts_paid
