duration: 40s
sample: 500ms
workloads:
  - {name: job, type: stream, writes: 100, members: 5, value: 60, ttl: 6s}
  - {name: events, type: stream, keys: 50, preload: 50, members: 50, value: 150, member-writes: 800, member-reads: 100, max-members: 400}
server: redis-7.4
event-loop: 100
costs:
  examine: 600ns
  expire: 1600ns
  free-member: 287ns
  rehash-key: 452ns
