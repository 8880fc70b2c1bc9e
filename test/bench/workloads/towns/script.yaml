nodes:
  sales:
    r:
      urls: [in/sales.csv]
      columns: {town: "string?", sold_at: datetime, amount: "decimal2?"}

  towns:
    r:
      urls: [in/towns.csv]
      columns: {town: string}

  totals:
    r: towns
    l: {table: sales, on: town, group: true}
    w:
      fields: {town: r.town, sold: sum(l.amount), largest: max(l.amount), sales: count()}

  write:
    r: totals
    w: {url_template: out/totals.csv}
