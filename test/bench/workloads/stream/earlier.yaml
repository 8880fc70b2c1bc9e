params: {name: {type: string}}
nodes:
  readings:
    r: {urls: [earlier.csv], columns: {id: int, speed: float}}
  keep:
    r: readings
    w: {dataset: {name: "{name}", again: true}}
