duration: 3s
sample: 250ms
config:
  cluster-enabled: yes
workloads:
  - {name: a, preload: 200, value: 50, ttl: 1h}
server: valkey-9.1.0
event-loop: 100
costs:
  examine: 228ns
  expire: 1190ns
  rehash-key: 170ns
