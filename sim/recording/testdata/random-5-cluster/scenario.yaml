duration: 80s
sample: 1s
shards: 20
workloads:
  - {name: alonger-name, writes: 646, value: {uniform: [10, 1000]}, ttl: {exponential: 2s}}
  - {name: bll, preload: 147539, value: 8, ttl: 1d}
server: redis-7.2
event-loop: 100
