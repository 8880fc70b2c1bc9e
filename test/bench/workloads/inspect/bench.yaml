- name: inspect
  about: looking at two copies of 5M items, which differ in a few rows; the server's figures are for repeated requests
  driver: inspect
  inputs: [orders]
  targets:
    - {of: status 2, figure: megabytes_read, at_most: 3}
    - {of: show items, figure: megabytes_read, at_most: 3}
    - {of: show items --offset 4900000, figure: megabytes_read, at_most: 3}
    - {of: "diff items --key order_id,order_item_id --no-totals", figure: megabytes_read, at_most: 400}
    - {of: GET …/runs/2/tables/items/rows, figure: megabytes_read, at_most: 3}
