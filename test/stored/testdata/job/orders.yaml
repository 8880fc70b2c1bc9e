params:
  part: 1
nodes:
  orders:
    r:
      urls: ["orders-{part}.csv"]
      columns:
        id: int            # even steps
        wide: int          # all 64 bits
        shop: string       # a dictionary
        code: string       # hex digits
        note: "string?"    # compressed text
        paid: "bool?"
        price: "float?"    # whole hundredths
        ratio: float
        total: decimal2
        rate: "decimal6?"
        day: date
        placed: datetime   # whole seconds
        seen: "datetime?"  # milliseconds
        serial: string     # hex digits in capitals
      rejects: {max: 1}
    checks: [{unique: id}]
  keyed:
    r: orders
    w: {fields: {id: r.id, total: r.total, code: r.code, note: r.note, wide: r.wide}}
  joined:
    r: orders
    l: {table: keyed, on: [id]}
    w: {fields: {id: r.id, total: l.total}}
  model:
    r: orders
    p: {linear_regression: {target: total, features: [ratio, shop]}}
  keep_model:
    r: model
    w: {dataset: {name: model, mode: replace}}
  keep_orders:
    r: orders
    w: {dataset: {name: orders, indexes: {by_shop: [shop, id(desc)]}}}
  largest:
    r: joined
    w: {url_template: largest.csv, top: {order: total(desc)}}
queries:
  latest:
    params: {shop: {type: string}}
    r: {dataset: orders, index: by_shop, key: params.shop}
    w: {fields: {id: r.id, total: r.total}, top: {limit: 3}}
  estimate:
    params: {shop: {type: string}, ratio: {type: float}}
    m: {dataset: model}
    w: {fields: {total: decimal2(m.prediction)}}
