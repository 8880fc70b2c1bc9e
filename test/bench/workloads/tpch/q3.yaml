nodes:
  customer:
    r: {urls: [in/customer.csv], columns: {c_custkey: int, c_mktsegment: string}}
    w: {having: "w.c_mktsegment == 'BUILDING'"}

  purchases:
    r: {urls: [in/orders.csv], columns: {o_orderkey: int, o_custkey: int, o_orderdate: date, o_shippriority: int}}
    w: {having: "w.o_orderdate < date('1995-03-15')"}

  lineitem:
    r: {urls: [in/lineitem.csv], columns: {l_orderkey: int, l_extendedprice: decimal2, l_discount: decimal2, l_shipdate: date}}
    w: {having: "w.l_shipdate > date('1995-03-15')"}

  building:
    r: purchases
    l: {table: customer, on: {o_custkey: c_custkey}, join_type: semi}

  totals:
    r: building
    l: {table: lineitem, on: {o_orderkey: l_orderkey}, join_type: inner, group: true}
    w:
      fields:
        o_orderkey: r.o_orderkey
        o_orderdate: r.o_orderdate
        o_shippriority: r.o_shippriority
        revenue: {expression: sum(l.l_extendedprice * (1 - l.l_discount)), type: "decimal4?"}

  write:
    r: totals
    w: {url_template: out/totals.csv, top: {order: "revenue(desc),o_orderdate", limit: 10}}
