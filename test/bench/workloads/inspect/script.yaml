params:
  surcharge: 0

nodes:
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
    w:
      add:
        price: "strings.HasPrefix(r.order_id, '0000') ? r.price + {surcharge} : r.price"
