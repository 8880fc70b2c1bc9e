params:
  file: {type: string}

nodes:
  items:
    r:
      urls: ["in/{file}"]
      columns:
        order_id: string
        order_item_id: int
        product_id: string
        seller_id: string
        shipping_limit_date: datetime
        price: decimal2
        freight_value: decimal2

  totals:
    r: items
    p: {group_by: []}
    w:
      fields:
        items: count()
        numbers: sum(r.order_item_id)
        total: sum(r.price + r.freight_value)
        last_seller: max(r.seller_id)
        last_day: date(max(r.shipping_limit_date))

  write:
    r: totals
    w: {url_template: out/totals.csv}
