nodes:
  read_orders:
    type: file_table
    r:
      urls: [orders.csv]
      columns:
        card: {col_type: string, csv: {col_hdr: card}}
        labels: {col_type: string, csv: {col_hdr: labels}}
    w:
      name: orders
      fields:
        card: {type: string, expression: mask(r.card)}
        labels: {type: string, expression: r.labels}
  split_labels:
    type: table_custom_tfm_table
    custom_proc_type: split
    r: {table: orders}
    p: {field: labels, separator: ";"}
    w:
      name: labels
      fields:
        card: {type: string, expression: r.card}
        label: {type: string, expression: p.part}
