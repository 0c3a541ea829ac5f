duration: 40s
sample: 500ms
workloads:
  - {name: window, type: zset, writes: 100, members: 15, member: 24, ttl: 6s}
  - {name: feed, type: zset, keys: 100, preload: 100, members: 100, member-writes: 600, member-reads: 100, max-members: 250, ttl: 1h}
server: valkey-9.1
event-loop: 100
costs:
  examine: 170ns
  expire: 470ns
  free-member: 129ns
  rehash-key: 132ns
