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

  drawn:
    r: items
    p: {sample: {share: 0.1, seed: 1}}

  size:
    r: drawn
    p: {group_by: []}
    w: {fields: {items: count()}}

  write:
    r: size
    w: {url_template: out/size.csv}
