nodes:
  read_orders:
    type: file_table
    r:
      urls: [in/orders.csv]
      csv: {hdr_line_idx: 0, first_data_line_idx: 1}
      columns:
        order_id: {col_type: string, csv: {col_hdr: order_id}}
        customer_id: {col_type: string, csv: {col_hdr: customer_id}}
        order_status: {col_type: string, csv: {col_hdr: order_status}}
        order_purchase_timestamp: {col_type: datetime, csv: {col_hdr: order_purchase_timestamp, col_format: "2006-01-02 15:04:05"}}
        order_approved_at: {col_type: datetime, csv: {col_hdr: order_approved_at, col_format: "2006-01-02 15:04:05"}}
        order_delivered_carrier_date: {col_type: datetime, csv: {col_hdr: order_delivered_carrier_date, col_format: "2006-01-02 15:04:05"}}
        order_delivered_customer_date: {col_type: datetime, csv: {col_hdr: order_delivered_customer_date, col_format: "2006-01-02 15:04:05"}}
        order_estimated_delivery_date: {col_type: datetime, csv: {col_hdr: order_estimated_delivery_date, col_format: "2006-01-02 15:04:05"}}
    w:
      name: orders
      fields:
        order_id: {expression: r.order_id, type: string}
        customer_id: {expression: r.customer_id, type: string}
        order_status: {expression: r.order_status, type: string}
        order_purchase_timestamp: {expression: r.order_purchase_timestamp, type: datetime}
        order_approved_at: {expression: r.order_approved_at, type: datetime}
        order_delivered_carrier_date: {expression: r.order_delivered_carrier_date, type: datetime}
        order_delivered_customer_date: {expression: r.order_delivered_customer_date, type: datetime}
        order_estimated_delivery_date: {expression: r.order_estimated_delivery_date, type: datetime}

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
      indexes:
        idx_items_order_id: non_unique(order_id)

  totals:
    type: table_lookup_table
    r: {table: orders}
    l: {index_name: idx_items_order_id, join_on: r.order_id, join_type: left, group: true}
    w:
      name: totals
      fields:
        order_id: {expression: r.order_id, type: string}
        order_purchase_timestamp: {expression: r.order_purchase_timestamp, type: datetime}
        total_value: {expression: "sum(l.price + l.freight_value)", type: decimal2}
        min_price: {expression: "min(l.price)", type: decimal2}
        max_price: {expression: "max(l.price)", type: decimal2}
        item_count: {expression: "count()", type: int}

  write_totals:
    type: table_file
    r: {table: totals}
    w:
      url_template: out/totals.csv
      columns:
        - {name: order_id, expression: r.order_id, type: string, csv: {header: order_id, format: "%s"}}
        - {name: order_purchase_timestamp, expression: r.order_purchase_timestamp, type: datetime, csv: {header: order_purchase_timestamp, format: "2006-01-02 15:04:05"}}
        - {name: total_value, expression: r.total_value, type: decimal2, csv: {header: total_value, format: "%s"}}
        - {name: min_price, expression: r.min_price, type: decimal2, csv: {header: min_price, format: "%s"}}
        - {name: max_price, expression: r.max_price, type: decimal2, csv: {header: max_price, format: "%s"}}
        - {name: item_count, expression: r.item_count, type: int, csv: {header: item_count, format: "%d"}}

dependency_policies:
  current_run:
    is_default: true
    event_priority_order: run_is_current(desc)
    rules:
      - {cmd: go, expression: nrs.node_status == wfmodel.NodeBatchSuccess}
      - {cmd: nogo, expression: nrs.node_status == wfmodel.NodeBatchFail}
