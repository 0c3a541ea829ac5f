server: redis-8.8
duration: 3s
sample: 50ms
workloads:
  - {name: all, db: 1, preload: 100000, value: 1, ttl: 1s}
event-loop: 100
costs:
  examine: 585ns
  expire: 1260ns
  rehash-key: 426ns
