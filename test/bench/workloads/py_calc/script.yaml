nodes:
  read_shipments:
    type: file_table
    r:
      urls: [in/shipments.csv]
      csv: {hdr_line_idx: 0, first_data_line_idx: 1}
      columns:
        shipment_id: {col_type: int, csv: {col_hdr: shipment_id}}
        recipient: {col_type: string, csv: {col_hdr: recipient}}
        quantity: {col_type: int, csv: {col_hdr: quantity}}
        unit_price: {col_type: decimal2, csv: {col_hdr: unit_price}}
        weight: {col_type: float, csv: {col_hdr: weight}}
        shipped_at: {col_type: datetime, csv: {col_hdr: shipped_at, col_format: "2006-01-02 15:04:05"}}
    w:
      name: shipments
      fields:
        shipment_id: {expression: r.shipment_id, type: int}
        recipient: {expression: r.recipient, type: string}
        quantity: {expression: r.quantity, type: int}
        unit_price: {expression: r.unit_price, type: decimal2}
        weight: {expression: r.weight, type: float}
        shipped_at: {expression: r.shipped_at, type: datetime}

  priced:
    type: table_custom_tfm_table
    custom_proc_type: py_calc
    r: {table: shipments}
    p:
      python_code_urls: [formulas.py]
      calculated_fields:
        net: {expression: "net_amount(r.quantity, r.unit_price)", type: decimal2}
        freight: {expression: "freight(r.weight, r.quantity)", type: float}
        label: {expression: "label(r.recipient, r.shipment_id)", type: string}
        due_at: {expression: "next_working_day(r.shipped_at)", type: datetime}
    w:
      name: priced
      fields:
        shipment_id: {expression: r.shipment_id, type: int}
        net: {expression: p.net, type: decimal2}
        freight: {expression: p.freight, type: float}
        label: {expression: p.label, type: string}
        due_at: {expression: p.due_at, type: datetime}

  write_priced:
    type: table_file
    r: {table: priced}
    w:
      url_template: out/priced.csv
      columns:
        - {name: shipment_id, expression: r.shipment_id, type: int, csv: {header: shipment_id, format: "%d"}}
        - {name: net, expression: r.net, type: decimal2, csv: {header: net, format: "%s"}}
        - {name: freight, expression: r.freight, type: float, csv: {header: freight, format: "%.4f"}}
        - {name: label, expression: r.label, type: string, csv: {header: label, format: "%s"}}
        - {name: due_at, expression: r.due_at, type: datetime, csv: {header: due_at, format: "2006-01-02T15:04:05.000-07:00"}}

dependency_policies:
  current_run:
    is_default: true
    event_priority_order: run_is_current(desc)
    rules:
      - {cmd: go, expression: nrs.node_status == wfmodel.NodeBatchSuccess}
      - {cmd: nogo, expression: nrs.node_status == wfmodel.NodeBatchFail}
