duration: 4s
sample: 250ms
shards: 3
workloads:
  - {name: a, preload: 3000, value: 50, ttl: 1h}
server: valkey-9.1.0
event-loop: 100
costs:
  examine: 150ns
  expire: 1350ns
  rehash-key: 173ns
