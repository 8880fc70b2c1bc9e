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

  write_items:
    type: table_file
    r: {table: items}
    w:
      url_template: out/sorted.csv
      top: {order: "order_id(asc),order_item_id(desc)"}
      columns:
        - {name: order_id, expression: r.order_id, type: string, csv: {header: order_id, format: "%s"}}
        - {name: order_item_id, expression: r.order_item_id, type: int, csv: {header: order_item_id, format: "%d"}}
        - {name: product_id, expression: r.product_id, type: string, csv: {header: product_id, format: "%s"}}
        - {name: seller_id, expression: r.seller_id, type: string, csv: {header: seller_id, format: "%s"}}
        - {name: shipping_limit_date, expression: r.shipping_limit_date, type: datetime, csv: {header: shipping_limit_date, format: "2006-01-02 15:04:05"}}
        - {name: price, expression: r.price, type: decimal2, csv: {header: price, format: "%s"}}
        - {name: freight_value, expression: r.freight_value, type: decimal2, csv: {header: freight_value, format: "%s"}}

dependency_policies:
  current_run:
    is_default: true
    event_priority_order: run_is_current(desc)
    rules:
      - {cmd: go, expression: nrs.node_status == wfmodel.NodeBatchSuccess}
      - {cmd: nogo, expression: nrs.node_status == wfmodel.NodeBatchFail}
