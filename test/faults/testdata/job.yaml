nodes:
  orders:
    r: {urls: [in/orders.csv], columns: {id: int, note: string}}
  items:
    r: {urls: [in/items.csv], columns: {item: int, order: int, price: decimal2}}
  priced:
    r: items
    w: {add: {quantity: r.item % 3 + 1}}
  totals:
    r: orders
    l: {table: priced, on: {id: order}, group: true}
    w: {fields: {id: r.id, note: r.note, items: count(), total: sum(l.price * l.quantity)}}
  ranking:
    r: totals
    w: {url_template: out/ranking.csv, top: {order: "total(desc)"}}
  parts:
    r: {table: totals, expected_batches_total: 3}
    w: {url_template: "out/part-{batch_idx}.csv"}
