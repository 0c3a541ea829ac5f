server: redis-7.4
duration: 3s
sample: 50ms
workloads:
  - {name: all, db: 1, preload: 100000, value: 1, ttl: 1s}
event-loop: 100
costs:
  examine: 273ns
  expire: 1110ns
  rehash-key: 402ns
