nodes:
  a: {type: file_table, w: {name: "my orders"}}
  b: {type: file_table, w: {name: idx_b}}
  c: {type: file_table, w: {name: wfc}}
  d: {type: file_table, w: {name: system_d}}
  e: {type: file_table, w: {name: this_name_has_exactly_forty_two_characters}}
  f: {type: file_table, w: {name: this_name_has_exactly_forty_two_characters_}}
  g:
    type: file_table
    w:
      name: twice
      fields: {rowid: {}, batch_idx: {}, row_id: {}}
      indexes:
        to_check_uniq: unique(row_id)
        idx_to_check_uniq: unique(row_id)
        idx_unused: non_unique(row_id)
  h: {type: file_table, w: {name: twice, indexes: {idx_to_check_uniq: unique(a)}}}
