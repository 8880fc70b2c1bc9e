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

  totals:
    r: items
    p: {group_by: [order_id]}
    w:
      fields:
        items: count()
        total: sum(r.price + r.freight_value)
        dearest: max(r.price)

  write:
    r: totals
    w: {url_template: out/totals.csv}
