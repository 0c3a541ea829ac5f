duration: 40s
sample: 500ms
workloads:
  - {name: session, preload: 20000, value: {uniform: [50, 400]}, ttl: 1h}
  - {name: code, writes: 800, reads: 200, value: 700, ttl: 4s}
server: redis-8.8
event-loop: 100
costs:
  examine: 653ns
  expire: 2390ns
  rehash-key: 499ns
