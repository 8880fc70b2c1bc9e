nodes:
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

  running:
    r: items
    p:
      partition_by: [seller_id]
      order_by: [shipping_limit_date, order_id, order_item_id]
      window: {sale: row_number(), previous: lag(r.price), so_far: running_sum(r.price)}
    w: {fields: {seller_id: r.seller_id, sale: p.sale, previous: p.previous, so_far: p.so_far}}

  write:
    r: running
    w: {url_template: out/running.csv}
