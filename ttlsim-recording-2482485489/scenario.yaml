duration: 4s
sample: 250ms
shards: 3
workloads:
  - {name: a, preload: 3000, value: 50, ttl: 1h}
server: redis-7.2.11
event-loop: 100
costs:
  examine: 355ns
  expire: 1430ns
  rehash-key: 514ns
