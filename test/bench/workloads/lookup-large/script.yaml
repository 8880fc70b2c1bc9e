nodes:
  orders:
    r:
      urls: [in/orders.csv]
      columns:
        order_id: string
        customer_id: string
        order_status: string
        order_purchase_timestamp: datetime
        order_approved_at: datetime
        order_delivered_carrier_date: datetime
        order_delivered_customer_date: datetime
        order_estimated_delivery_date: datetime

  items:
    r:
      urls: [in/items.csv]
      columns:
        order_id: string
        order_item_id: int
        product_id: string
        seller_id: string
        shipping_limit_date: datetime
        price: decimal2
        freight_value: decimal2

  pairs:
    r: items
    l: {table: orders, on: [order_id], join_type: inner}
    w:
      fields:
        order_id: r.order_id
        order_item_id: r.order_item_id
        price: r.price
        customer_id: l.customer_id
        order_status: l.order_status

  write:
    r: pairs
    w: {url_template: out/pairs.csv}
