duration: 4s
sample: 250ms
shards: 3
workloads:
  - {name: a, preload: 3000, value: 50, ttl: 1h}
server: redis-7.4.7
event-loop: 100
costs:
  examine: 630ns
  expire: 2530ns
  rehash-key: 590ns
