duration: 3s
sample: 250ms
config:
  cluster-enabled: yes
workloads:
  - {name: a, preload: 200, value: 50, ttl: 1h}
server: redis-6.2.6
event-loop: 100
costs:
  examine: 340ns
  expire: 2290ns
  rehash-key: 827ns
