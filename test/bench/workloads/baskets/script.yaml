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

  baskets:
    r: orders
    l: {table: items, on: [order_id], join_type: inner, group: true}
    w:
      fields: {order_id: r.order_id, basket: "string_agg(string(l.price), ' ')"}

  totals:
    r: baskets
    p:
      python_code_urls: [basket.py]
      calculated_fields:
        score: {expression: score(r.basket), type: int}
    w:
      fields: {order_id: r.order_id, score: p.score}

  write:
    r: totals
    w: {url_template: out/totals.csv}
