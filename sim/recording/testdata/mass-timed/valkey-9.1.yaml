server: valkey-9.1
duration: 3s
sample: 50ms
workloads:
  - {name: all, db: 1, preload: 100000, value: 1, ttl: 1s}
event-loop: 100
costs:
  examine: 40ns
  expire: 690ns
  rehash-key: 135ns
