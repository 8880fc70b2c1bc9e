params:
  file: {type: string}

nodes:
  items:
    r:
      urls: [in/items.parquet]
      columns:
        order_id: string
        order_item_id: int
        product_id: string
        seller_id: string
        shipping_limit_date: datetime
        price: decimal2
        freight_value: decimal2

  write:
    r: items
    w:
      url_template: "out/{file}"
      columns:
        order_id: r.order_id
        order_item_id: r.order_item_id
        product_id: r.product_id
        seller_id: r.seller_id
        shipping_limit_date: {expression: r.shipping_limit_date, format: "2006-01-02 15:04:05"}
        price: r.price
        freight_value: r.freight_value
