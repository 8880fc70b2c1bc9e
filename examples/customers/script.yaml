# One row for each customer, from a CRM and a web shop that both have duplicates.
#
#   runnel run script.yaml        stops at the gate
#   runnel show pairs.uncertain   lists the pairs that need a person
#   runnel approve 1 approved     writes out/, and keeps the customers' ids for the next run
#
# To settle a pair, add a line to in/decisions.csv and run again.
# The people in in/ are made up, by `go run generate.go`.
nodes:
  crm_file:
    r:
      urls: [in/crm.csv]
      columns:
        id: int
        first: string?
        last: string?
        born: date?
        street: string?
        postcode: string?
        email: string?
        phone: string?
        updated: date
  crm:
    r: crm_file
    w: {add: {id: "fmt.Sprintf('crm-%d', r.id)"}}

  shop_file:
    r:
      urls: [in/shop.csv]
      columns: {account: int, name: string, address_html: "string?", postcode: "string?", email: "string?", phone: "string?", updated: date}
  shop:
    r: shop_file
    w:
      drop: [account, name, address_html]
      add:
        id: fmt.Sprintf('shop-%d', r.account)
        first: strings.SplitPart(clean.Spaces(r.name), ' ', 1)
        last: strings.SplitPart(clean.Spaces(r.name), ' ', -1)
        street: html.Text(r.address_html)

  records:
    desc: Both sources, spelled one way
    r: [crm, shop]
    w:
      add:
        first: strings.Title(r.first)
        last: strings.Title(r.last)
        email: clean.Email(r.email)
        phone: clean.Phone(r.phone, 'US')

  decisions:
    r: {urls: [in/decisions.csv], columns: {left_id: string, right_id: string, match: "bool?"}}

  pairs:
    r: records
    p:
      id: id
      block_on: [email, phone, born, postcode, [strings.Soundex(r.first), strings.Soundex(r.last)]]
      compare: {first: name, last: name, born: date, street: text, postcode: code, email: email, phone: code}
      household: [last, street, postcode, phone]
      decisions: decisions

  known:
    desc: The ids of the last approved run; none the first time
    r: {dataset: {name: customer_ids, columns: {id: string, entity: string}}}

  entities:
    r: records
    p: {cluster: pairs, id: id, previous: known}

  customers:
    r: entities
    p:
      best_record: entity
      prefer: updated(desc)
      choose: {first: most_common, last: most_common, born: most_common}
      together: [[street, postcode]]
    w: {drop: [id]}
    checks:
      - sum(customers.records) == count(records)
      - {name: no runaway cluster, assert: w.records <= 10}

  approved:
    start_policy: manual
    review: {show: [pairs.uncertain, pairs.weights, customers]}
    r: customers.versions
  customers_file:
    desc: Its condition puts it behind the gate
    when: count(approved) > 0
    r: customers
    w: {url_template: out/customers.csv, top: {order: entity}}
  versions_file:
    r: approved
    w: {url_template: out/versions.csv, top: {order: "entity,id"}}
  ids:
    r: approved
    w: {fields: {id: r.id, entity: r.entity}}
  keep_ids:
    r: ids
    w: {dataset: {name: customer_ids, mode: replace}}
