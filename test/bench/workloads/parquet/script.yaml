nodes:
  read_orders:
    type: file_table
    r:
      urls: [in/orders.parquet]
      columns:
        order_id: {col_type: string, parquet: {col_name: order_id}}
        customer_id: {col_type: string, parquet: {col_name: customer_id}}
        order_status: {col_type: string, parquet: {col_name: order_status}}
        order_purchase_timestamp: {col_type: datetime, parquet: {col_name: order_purchase_timestamp}}
        order_approved_at: {col_type: datetime, parquet: {col_name: order_approved_at}}
        order_delivered_carrier_date: {col_type: datetime, parquet: {col_name: order_delivered_carrier_date}}
        order_delivered_customer_date: {col_type: datetime, parquet: {col_name: order_delivered_customer_date}}
        order_estimated_delivery_date: {col_type: datetime, parquet: {col_name: order_estimated_delivery_date}}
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
      urls: [in/items.parquet]
      columns:
        order_id: {col_type: string, parquet: {col_name: order_id}}
        order_item_id: {col_type: int, parquet: {col_name: order_item_id}}
        product_id: {col_type: string, parquet: {col_name: product_id}}
        seller_id: {col_type: string, parquet: {col_name: seller_id}}
        shipping_limit_date: {col_type: datetime, parquet: {col_name: shipping_limit_date}}
        price: {col_type: decimal2, parquet: {col_name: price}}
        freight_value: {col_type: decimal2, parquet: {col_name: freight_value}}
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
      url_template: out/totals.parquet
      parquet: {codec: snappy}
      columns:
        - {name: order_id, expression: r.order_id, type: string, parquet: {column_name: order_id}}
        - {name: order_purchase_timestamp, expression: r.order_purchase_timestamp, type: datetime, parquet: {column_name: order_purchase_timestamp}}
        - {name: total_value, expression: r.total_value, type: decimal2, parquet: {column_name: total_value}}
        - {name: min_price, expression: r.min_price, type: decimal2, parquet: {column_name: min_price}}
        - {name: max_price, expression: r.max_price, type: decimal2, parquet: {column_name: max_price}}
        - {name: item_count, expression: r.item_count, type: int, parquet: {column_name: item_count}}

dependency_policies:
  current_run:
    is_default: true
    event_priority_order: run_is_current(desc)
    rules:
      - {cmd: go, expression: nrs.node_status == wfmodel.NodeBatchSuccess}
      - {cmd: nogo, expression: nrs.node_status == wfmodel.NodeBatchFail}
