nodes:
  read_orders:
    type: file_table
    w:
      name: orders
      indexes:
        idx_orders_id: unique(id)
  misspelled:
    type: table_lookup_table
    r: {table: ordres}
    l: {index_name: idx_order_id}
    w: {name: joined}
  by_node_name: {type: table_file, r: {table: read_orders}}
  one: {type: table_table, r: {table: three}, w: {name: one}}
  two: {type: table_table, r: {table: one}, w: {name: two}}
  three: {type: table_table, r: {table: two}, w: {name: three}}
  itself: {type: table_table, r: {table: itself}, w: {name: itself}}
