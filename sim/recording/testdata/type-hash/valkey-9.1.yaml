duration: 40s
sample: 500ms
workloads:
  - {name: cart, type: hash, writes: 150, members: {uniform: [2, 20]}, value: 30, ttl: 6s}
  - {name: user, type: hash, keys: 40, preload: 40, members: 450, value: 20, member-writes: 400, member-reads: 100, ttl: 1h}
server: valkey-9.1
event-loop: 100
costs:
  examine: 80ns
  expire: 530ns
  free-member: 86ns
  rehash-key: 132ns
