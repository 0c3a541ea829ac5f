duration: 3s
sample: 250ms
config:
  cluster-enabled: yes
workloads:
  - {name: a, preload: 200, value: 50, ttl: 1h}
server: redis-7.0.15
event-loop: 100
allocator: system
costs:
  examine: 183ns
  expire: 2070ns
  rehash-key: 359ns
