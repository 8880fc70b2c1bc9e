nodes:
  orders: {r: {urls: [orders.csv]}}
  two_things:
    r: orders
    l: {table: orders, on: [id]}
    p: {group_by: [id]}
  slip: {r: orders, p: {groupby: [id]}}
  no_reader: {w: {having: "true"}}
  no_such_table: {r: [orders, order]}
  both_readers: {r: {table: orders, tables: [orders]}}
  both_lookups: {r: orders, l: {table: orders, index_name: idx_orders}}
  neither_lookup: {r: orders, l: {on: [id]}}
  "two words": {r: orders}
  automatic: {r: orders, review: {show: [orders]}}
  gate:
    start_policy: manual
    r: orders
    review: {show: [ordrs], not_by: me}
  checked:
    r: orders
    checks: [{assert: "sum(checked.total) == sum(later.total)"}]
  later: {r: checked}
