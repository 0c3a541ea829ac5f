duration: 4s
sample: 250ms
shards: 3
workloads:
  - {name: a, preload: 3000, value: 50, ttl: 1h}
server: redis-8.8.0
event-loop: 100
costs:
  examine: 560ns
  expire: 2060ns
  rehash-key: 481ns
