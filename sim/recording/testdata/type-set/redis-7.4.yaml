duration: 40s
sample: 500ms
workloads:
  - {name: tags, type: set, writes: 100, members: 20, member: {uniform: [8, 30]}, ttl: 6s}
  - {name: seen, type: set, keys: 60, preload: 60, members: 400, member: integer, member-writes: 500, member-reads: 100}
server: redis-7.4
event-loop: 100
costs:
  examine: 1ns
  expire: 1550ns
  free-member: 339ns
  rehash-key: 571ns
