params: {database: {type: string}}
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
  write_items:
    r: items
    w: {postgres: {url: "{database}", table: bench_items, mode: replace}}
