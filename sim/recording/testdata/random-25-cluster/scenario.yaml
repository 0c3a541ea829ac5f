duration: 80s
sample: 1s
shards: 20
workloads:
  - {name: alonger-name, writes: 741, value: {uniform: [10, 1000]}, ttl: 15s}
  - {name: bll, preload: 49772, value: 8, ttl: 1d}
server: redis-6.2
event-loop: 100
