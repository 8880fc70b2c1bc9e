nodes:
  read_tags:
    type: file_table
    r:
      urls: [in/tags.csv]
      csv: {hdr_line_idx: 0, first_data_line_idx: 1}
      columns:
        tag: {col_type: string, csv: {col_hdr: tag}}
    w:
      name: tags
      fields:
        tag: {expression: r.tag, type: string}

  read_products:
    type: file_table
    r:
      urls: [in/products.tsv]
      csv: {hdr_line_idx: 0, first_data_line_idx: 1, separator: "\t"}
      columns:
        product_id: {col_type: int, csv: {col_hdr: product_id}}
        name: {col_type: string, csv: {col_hdr: name}}
        category_tree: {col_type: string, csv: {col_hdr: category_tree}}
        price: {col_type: decimal2, csv: {col_hdr: price}}
        specification: {col_type: string, csv: {col_hdr: specification}}
    w:
      name: products
      fields:
        product_id: {expression: r.product_id, type: int}
        name: {expression: r.name, type: string}
        category_tree: {expression: r.category_tree, type: string}
        price: {expression: r.price, type: decimal2}
        specification: {expression: r.specification, type: string}

  tagged:
    type: table_custom_tfm_table
    custom_proc_type: tag_and_denormalize
    r: {table: products}
    p: {tag_field_name: tag, tag_criteria_url: in/criteria.json}
    w:
      name: tagged
      fields:
        tag: {expression: p.tag, type: string}
        product_id: {expression: r.product_id, type: int}
        price: {expression: r.price, type: decimal2}
      indexes:
        idx_tagged_tag: non_unique(tag)

  totals:
    type: table_lookup_table
    r: {table: tags}
    l: {index_name: idx_tagged_tag, join_on: r.tag, join_type: left, group: true}
    w:
      name: totals
      fields:
        tag: {expression: r.tag, type: string}
        total_price: {expression: "sum(l.price)", type: decimal2}
        min_price: {expression: "min(l.price)", type: decimal2}
        max_price: {expression: "max(l.price)", type: decimal2}
        product_count: {expression: "count()", type: int}

  write_totals:
    type: table_file
    r: {table: totals}
    w:
      url_template: out/totals.csv
      top: {order: "tag(asc)"}
      columns:
        - {name: tag, expression: r.tag, type: string, csv: {header: tag, format: "%s"}}
        - {name: total_price, expression: r.total_price, type: decimal2, csv: {header: total_price, format: "%s"}}
        - {name: min_price, expression: r.min_price, type: decimal2, csv: {header: min_price, format: "%s"}}
        - {name: max_price, expression: r.max_price, type: decimal2, csv: {header: max_price, format: "%s"}}
        - {name: product_count, expression: r.product_count, type: int, csv: {header: product_count, format: "%d"}}

dependency_policies:
  current_run:
    is_default: true
    event_priority_order: run_is_current(desc)
    rules:
      - {cmd: go, expression: nrs.node_status == wfmodel.NodeBatchSuccess}
      - {cmd: nogo, expression: nrs.node_status == wfmodel.NodeBatchFail}
