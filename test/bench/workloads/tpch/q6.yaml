nodes:
  lineitem:
    r:
      urls: [in/lineitem.csv]
      columns: {l_quantity: decimal2, l_extendedprice: decimal2, l_discount: decimal2, l_shipdate: date}
    w:
      having: >-
        w.l_shipdate >= date('1994-01-01') && w.l_shipdate < date('1995-01-01') &&
        w.l_discount >= 0.05 && w.l_discount <= 0.07 && w.l_quantity < 24

  totals:
    r: lineitem
    p: {group_by: []}
    w:
      fields:
        revenue: {expression: sum(r.l_extendedprice * r.l_discount), type: "decimal4?"}

  write:
    r: totals
    w: {url_template: out/totals.csv}
