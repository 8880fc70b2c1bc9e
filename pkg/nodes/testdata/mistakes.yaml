nodes:
  read:
    type: file_table
    r:
      urls: [ftp://host/a.csv]
      columns:
        id: {col_type: integer, csv: {col_hdr: id}}
        day: {col_type: datetime, csv: {col_hdr: day}}
        amount: {col_type: decimal2, csv: {col_idx: 2}}
    w:
      name: sales
      having: w.amount
      fields:
        id: {type: int, expression: r.id}
        amount: {type: decimal2, expression: r.amount * 1.1}
        count: {type: int, expression: count(), default_value: many}
      indexes:
        idx_sales: non_unique(id)
        idx_to_check_uniq: unique(amont)
        idx_2_to_check_uniq: primary(id)
  join:
    type: table_lookup_table
    r: {table: sales}
    l: {index_name: idx_sales, join_on: r.amount, join_type: outer, group: true, filter: x.id > 1}
    w:
      name: joined
      fields:
        total: {type: decimal2, expression: sum(l.amount) + 1}
  unknown_input:
    type: table_table
    r: {table: salse}
    w: {name: copy, fields: {id: {type: int, expression: r.id}}}
  unknown_type:
    type: table_tabel
  nothing:
    type: file_table
  distinct:
    type: distinct_table
    r: {table: sales}
    w: {name: once, fields: {id: {type: int, expression: r.id}}}
  tags:
    type: table_custom_tfm_table
    custom_proc_type: tag_and_denormalize
    r: {table: sales}
    p: {tag_field_name: tag, tag_criteria_url: criteria.json}
    w: {name: tagged, fields: {tag: {type: string, expression: p.tags}}}
  write:
    type: table_file
    r: {table: sales}
    w:
      url_template: https://host/out.csv
      top: {order: total(desc)}
      columns:
        - {name: id, type: int, expression: r.id, csv: {header: id, format: "%s"}}
