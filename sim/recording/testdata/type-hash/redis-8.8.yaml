duration: 40s
sample: 500ms
workloads:
  - {name: cart, type: hash, writes: 150, members: {uniform: [2, 20]}, value: 30, ttl: 6s}
  - {name: user, type: hash, keys: 40, preload: 40, members: 450, value: 20, member-writes: 400, member-reads: 100, ttl: 1h}
server: redis-8.8
event-loop: 100
costs:
  examine: 293ns
  expire: 1480ns
  free-member: 328ns
  rehash-key: 454ns
