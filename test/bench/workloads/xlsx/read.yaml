nodes:
  items:
    r:
      urls: [in/items.xlsx]
      columns:
        order_id: string
        order_item_id: int
        product_id: string
        seller_id: string
        shipping_limit_date: datetime
        price: decimal2
        freight_value: decimal2
  write_items:
    r: items
    w:
      url_template: out/items.csv
      add: {shipping_limit_date: "time.Format(r.shipping_limit_date, '2006-01-02 15:04:05')"}
