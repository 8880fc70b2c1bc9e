nodes:
  a: {type: file_table, w: {name: a}, dependency_policy: newst}
dependency_policies:
  newest:
    is_default: true
    event_priority_order: run_is_current(desc), runid(desc)
    rules:
      - {cmd: og, expression: "nrs.run_id > 0 && nrs.run_staus == wfmodel.RunStart"}
      - {cmd: go, expression: nrs.run_id + 1}
      - {cmd: go, expression: nrs.run_status == wfmodel.RunStrat}
      - {cmd: wait}
      - {cmd: wait, expression: "time.Before(nrs.run_start_ts, time.Now())"}
  second:
    is_default: true
    event_priority_order: run_id(down)
    rules: []
