nodes: {}
dependency_policies:
  only: {event_priority_order: run_id, rules: [{cmd: go, expression: "true"}]}
