nodes:
  read_items:
    type: file_table
    r:
      urls: [in/items.csv]
      csv: {hdr_line_idx: 0, first_data_line_idx: 1}
      columns:
        order_id: {col_type: string, csv: {col_hdr: order_id}}
        order_item_id: {col_type: int, csv: {col_hdr: order_item_id}}
        product_id: {col_type: string, csv: {col_hdr: product_id}}
        seller_id: {col_type: string, csv: {col_hdr: seller_id}}
        shipping_limit_date: {col_type: datetime, csv: {col_hdr: shipping_limit_date, col_format: "2006-01-02 15:04:05"}}
        price: {col_type: decimal2, csv: {col_hdr: price}}
        freight_value: {col_type: decimal2, csv: {col_hdr: freight_value}}
    w:
      name: items
      fields:
        order_id: {expression: r.order_id, type: string}
        order_item_id: {expression: r.order_item_id, type: int}
        product_id: {expression: r.product_id, type: string}
        seller_id: {expression: r.seller_id, type: string}
        shipping_limit_date: {expression: r.shipping_limit_date, type: datetime}
        price: {expression: r.price, type: decimal2}
        freight_value: {expression: r.freight_value, type: decimal2}

  one_per_order:
    type: distinct_table
    rerun_policy: fail
    r: {table: items}
    w:
      name: one_per_order
      fields:
        order_id: {expression: r.order_id, type: string}
        order_item_id: {expression: r.order_item_id, type: int}
        product_id: {expression: r.product_id, type: string}
        seller_id: {expression: r.seller_id, type: string}
        shipping_limit_date: {expression: r.shipping_limit_date, type: datetime}
        price: {expression: r.price, type: decimal2}
        freight_value: {expression: r.freight_value, type: decimal2}
      indexes:
        idx_one_per_order: unique(order_id)

  write_one_per_order:
    type: table_file
    r: {table: one_per_order}
    w:
      url_template: out/limits.csv
      columns:
        - {name: order_id, expression: r.order_id, type: string, csv: {header: order_id, format: "%s"}}
        - {name: shipping_limit_date, expression: r.shipping_limit_date, type: datetime, csv: {header: shipping_limit_date, format: "2006-01-02 15:04:05"}}

dependency_policies:
  current_run:
    is_default: true
    event_priority_order: run_is_current(desc)
    rules:
      - {cmd: go, expression: nrs.node_status == wfmodel.NodeBatchSuccess}
      - {cmd: nogo, expression: nrs.node_status == wfmodel.NodeBatchFail}
