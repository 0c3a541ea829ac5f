duration: 40s
sample: 500ms
workloads:
  - {name: batch, type: list, writes: 100, members: 12, value: 120, ttl: 6s}
  - {name: log, type: list, keys: 100, preload: 100, members: 30, value: {uniform: [50, 300]}, member-writes: 800, member-reads: 100, max-members: 200}
