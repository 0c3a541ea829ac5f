# Native TTLs on set members, beside a sorted set of deadlines with a periodic cleanup.
server: redis-8.12
duration: 3m
sample: 1s
workloads:
  - &native {name: native, type: set, keys: 50, member: "user:{n}", member-writes: 2000, member-reads: 4000, member-ttl: 50s}
  - {<<: *native, name: indexed, side-index: {cleanup: 10s}}
