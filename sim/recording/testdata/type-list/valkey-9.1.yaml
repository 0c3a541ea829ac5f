duration: 40s
sample: 500ms
workloads:
  - {name: batch, type: list, writes: 100, members: 12, value: 120, ttl: 6s}
  - {name: log, type: list, keys: 100, preload: 100, members: 30, value: {uniform: [50, 300]}, member-writes: 800, member-reads: 100, max-members: 200}
server: valkey-9.1
event-loop: 100
costs:
  examine: 133ns
  expire: 920ns
  free-member: 159ns
  rehash-key: 150ns
