duration: 40s
sample: 500ms
workloads:
  - {name: session, preload: 20000, value: {uniform: [50, 400]}, ttl: 1h}
  - {name: code, writes: 800, reads: 200, value: 700, ttl: 4s}
server: valkey-9.1
event-loop: 100
costs:
  examine: 208ns
  expire: 920ns
  rehash-key: 159ns
