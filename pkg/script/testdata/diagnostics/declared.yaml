params:
  period: {doc: The month.}
  count: {type: string}
  folder: {type: int}
  mode: {choices: [auto, manual]}
  day: {type: date, default: 2024-02-30}
  size: {type: integer, default: 1}
  level: {type: int, default: 1, choices: [1, high]}
  2nd: x
  dir: in
nodes:
  orders:
    desc: "{dri} and {anything} but not {{dir}}, \\d{2} or \\p{Lu}"
    start_policy: "{mode}"
    rerun_policy: {dir}
    r: {urls: ["{dir}/{period}.csv"], columns: {"{dir}": int}}
