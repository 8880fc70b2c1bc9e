params: {who: O'Brien, condition: "true"}
nodes:
  items:
    type: file_table
    r: {urls: [items.csv], columns: {id: {col_type: int, csv: {col_hdr: id}}}}
    w: {add: {maybe: {expression: r.id, type: "int?"}, name: "'x'"}}
  typed:
    r: items
    w:
      fields:
        sure: {expression: r.maybe + 1, type: int}
        day: {expression: time.Now(), type: date}
  changed:
    r: items
    w: {drop: [mabye], rename: {id: name, nme: x}}
  emptied:
    r: items
    w: {drop: [id, maybe, name]}
  after_a_parameter:
    r: items
    w: {having: "w.name == '{who}' && w.idd > 0"}
  parameter_as_code:
    r: items
    w: {having: "{condition}"}
  unknown_input: {r: typo}
  quiet_child: {r: unknown_input, w: {drop: id}}
  defaulted:
    r: items
    l: {table: items, on: id, group: true}
    w: {fields: {total: {expression: sum(l.id), default_value: "0"}}}
  capillaries:
    type: table_lookup_table
    r: {table: items}
    l: {table: items, on: id, group: true}
    w: {name: old, fields: {mean: {expression: sum(l.id) / count(), type: int}}}
