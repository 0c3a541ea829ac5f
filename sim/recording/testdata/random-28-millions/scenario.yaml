duration: 80s
sample: 1s
workloads:
  - {name: all, preload: 2089859, value: 8, ttl: {mix: {5s: 1, 1d: 6}}}
  - {name: bll, writes: 1127, value: {uniform: [10, 1000]}, ttl: 5s}
