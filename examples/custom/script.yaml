nodes:
  orders:
    r: {urls: [orders.csv], columns: {card: string, labels: string}}
    w: {add: {card: mask(r.card)}}
  labels:
    type: split
    r: orders
    p: {field: labels, separator: ";"}
    w: {fields: {card: r.card, label: p.part}}
