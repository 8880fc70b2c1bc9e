params:
  whole: {type: string}
  grown: {type: string}
queries:
  bench_whole:
    params: {id: {type: int}}
    r: {dataset: "{whole}", key: params.id}
  bench_grown:
    params: {id: {type: int}}
    r: {dataset: "{grown}", key: params.id}
