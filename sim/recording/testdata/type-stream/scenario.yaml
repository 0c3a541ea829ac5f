duration: 40s
sample: 500ms
workloads:
  - {name: job, type: stream, writes: 100, members: 5, value: 60, ttl: 6s}
  - {name: events, type: stream, keys: 50, preload: 50, members: 50, value: 150, member-writes: 800, member-reads: 100, max-members: 400}
