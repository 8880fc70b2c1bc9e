nodes:
  orders:
    type: file_table
    r:
      urls: [in/orders.csv]
      columns:
        id: {col_type: int, csv: {col_hdr: id}}
        note: {col_type: string, csv: {col_hdr: note}}
    w:
      name: orders
      fields:
        id: {type: int, expression: r.id}
        note: {type: string, expression: r.note}
      indexes: {idx_to_check_uniq: unique(id)}
  items:
    type: file_table
    r:
      urls: [in/items.csv]
      columns:
        order: {col_type: int, csv: {col_hdr: order}}
        price: {col_type: decimal2, csv: {col_hdr: price}}
    w:
      name: items
      fields:
        order: {type: int, expression: r.order}
        price: {type: decimal2, expression: r.price}
      indexes: {idx_items: non_unique(order)}
  totals:
    type: table_lookup_table
    r: {table: orders}
    l: {index_name: idx_items, join_on: r.id, join_type: left, group: true}
    w:
      name: totals
      fields:
        id: {type: int, expression: r.id}
        note: {type: string, expression: r.note}
        total: {type: decimal2, expression: sum(l.price)}
  ranking:
    type: table_file
    r: {table: totals}
    w:
      url_template: out/ranking.csv
      top: {order: "total(desc)"}
      columns:
        - {name: note, type: string, expression: r.note, csv: {header: note, format: "%s"}}
        - {name: total, type: decimal2, expression: r.total, csv: {header: total, format: "%s"}}
  parts:
    type: table_file
    r: {table: totals, expected_batches_total: 3}
    w:
      url_template: "out/part-{batch_idx|string}.csv"
      columns:
        - {name: id, type: int, expression: r.id, csv: {header: id, format: "%d"}}
        - {name: total, type: decimal2, expression: r.total, csv: {header: total, format: "%s"}}
