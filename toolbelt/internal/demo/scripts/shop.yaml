# Turns the shop's daily order files into revenue by country and a list of the best customers.
params:
  currency: {default: EUR, choices: [EUR, USD, GBP], doc: Orders in other currencies are left out.}
  top: {type: int, default: 100, doc: How many customers to list.}

nodes:
  orders:
    r:
      urls: [in/orders/*.csv]
      columns: {id: int, day: date, customer: int, currency: string, items: int, total: decimal2}
    w: {having: "w.currency == '{currency}'"}
    checks:
      - {name: Order numbers are unique, unique: [id]}

  customers:
    r:
      urls: [in/customers.csv]
      columns: {customer: int, name: string, country: string}

  sales:
    r: orders
    l: {table: customers, on: [customer]}
    w: {fields: {id: r.id, day: r.day, customer: r.customer, name: l.name, country: l.country, items: r.items, total: r.total}}

  by_country:
    r: sales
    p: {group_by: [country]}
    w: {fields: {orders: count(), revenue: sum(r.total)}}
    checks:
      - {name: No order is lost, assert: sum(by_country.orders) == count(orders)}

  by_customer:
    r: sales
    p: {group_by: [customer, name]}
    w: {fields: {orders: count(), revenue: sum(r.total)}}

  revenue_file:
    r: by_country
    w: {url_template: out/revenue.csv, top: {order: revenue(desc)}}

  best_customers:
    r: by_customer
    w: {url_template: out/best_customers.csv, top: {order: revenue(desc), limit: "{top}"}}
