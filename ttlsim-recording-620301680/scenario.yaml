duration: 3s
sample: 250ms
config:
  cluster-enabled: yes
workloads:
  - {name: a, preload: 200, value: 50, ttl: 1h}
server: redis-7.4.7
event-loop: 100
costs:
  examine: 1305ns
  expire: 2680ns
  rehash-key: 479ns
