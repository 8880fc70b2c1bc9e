- name: xlsx-read
  about: 100,000 items from a workbook that openpyxl wrote, CSV out
  inputs: [items-100k]
  setup: [sheets.py, write, in/items.csv, in/items.xlsx]
  run: [read.yaml]
  outputs: [{file: items.csv, sorted: true}]
  python:
    - {name: openpyxl, arguments: [sheets.py, read, in/items.xlsx, out/items.csv]}
  peer_runs: 2
  targets:
    - {of: local, peer: openpyxl, time_at_most: 1}

- name: xlsx-write
  about: 100,000 items from CSV to a workbook
  inputs: [items-100k]
  run: [write.yaml]
  collect: [sheets.py, read, out/items.xlsx, out/items.csv]
  outputs: [{file: items.csv, sorted: true}]
  python:
    - {name: openpyxl, arguments: [sheets.py, write, in/items.csv, out/items.xlsx]}
  peer_runs: 2
  targets:
    - {of: local, peer: openpyxl, time_at_most: 1}
