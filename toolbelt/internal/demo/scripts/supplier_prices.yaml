# Finds the lowest price of each article in the suppliers' lists.
params:
  bad_rows: {type: int, default: 0, doc: How many unreadable rows may be set aside.}

nodes:
  prices:
    desc: One price list per supplier
    r:
      urls: [in/prices/*.csv]
      rejects: {max: "{bad_rows}"}
      columns: {article: string, price: decimal2}

  lowest:
    r: prices
    p: {group_by: [article]}
    w: {fields: {offers: count(), price: min(r.price)}}

  price_list:
    r: lowest
    w: {url_template: out/lowest_prices.csv, top: {order: article}}
