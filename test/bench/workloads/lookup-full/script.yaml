nodes:
  orders:
    r:
      urls: [in/orders.csv]
      columns:
        order_id: string
        customer_id: string
        order_status: string
        order_purchase_timestamp: &time {type: datetime, format: "2006-01-02 15:04:05"}
        order_approved_at: *time
        order_delivered_carrier_date: *time
        order_delivered_customer_date: *time
        order_estimated_delivery_date: *time
    w: {having: "w.order_status != 'canceled'"}

  items:
    r:
      urls: [in/items.csv]
      columns:
        order_id: string
        order_item_id: int
        product_id: string
        seller_id: string
        shipping_limit_date: {type: datetime, format: "2006-01-02 15:04:05"}
        price: decimal2
        freight_value: decimal2

  pairs:
    r: orders
    l: {table: items, on: [order_id], join_type: full}
    w:
      fields:
        order_id: r.order_id ?? l.order_id
        order_status: r.order_status
        order_item_id: l.order_item_id
        price: l.price

  write:
    r: pairs
    w: {url_template: out/pairs.csv}
