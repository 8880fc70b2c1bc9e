nodes:
  lineitem:
    r:
      urls: [in/lineitem.csv]
      columns:
        l_quantity: decimal2
        l_extendedprice: decimal2
        l_discount: decimal2
        l_tax: decimal2
        l_returnflag: string
        l_linestatus: string
        l_shipdate: date
    w: {having: "w.l_shipdate <= date('1998-09-02')"}

  totals:
    r: lineitem
    p: {group_by: [l_returnflag, l_linestatus]}
    w:
      fields:
        sum_qty: sum(r.l_quantity)
        sum_base_price: sum(r.l_extendedprice)
        sum_disc_price: sum(r.l_extendedprice * (1 - r.l_discount))
        sum_charge: sum(r.l_extendedprice * (1 - r.l_discount) * (1 + r.l_tax))
        avg_qty: avg(r.l_quantity)
        avg_price: avg(r.l_extendedprice)
        avg_disc: avg(r.l_discount)
        count_order: count()

  write:
    r: totals
    w: {url_template: out/totals.csv, top: {order: "l_returnflag,l_linestatus"}}
