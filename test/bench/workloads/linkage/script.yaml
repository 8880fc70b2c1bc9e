params:
  household: {type: list, default: [], doc: "Splink has no such setting, so it is off for the comparison."}
nodes:
  contacts:
    r:
      urls: [in/contacts.csv]
      columns:
        id: int
        first: string?
        last: string?
        born: date?
        street: string?
        postcode: string?
        email: string?
        phone: string?
  pairs:
    r: contacts
    p:
      id: id
      block_on: [email, phone, born, postcode, [first, last]]
      compare: {first: name, last: name, born: date, street: text, postcode: code, email: email, phone: code}
      household: "{household}"
  entities:
    r: contacts
    p: {cluster: pairs, id: id}
    w: {fields: {id: r.id, entity: p.entity}}
  save:
    r: entities
    w: {url_template: out/entities.csv}
