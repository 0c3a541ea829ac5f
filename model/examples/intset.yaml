# Sets of integers gain a member a second. One TTL turns an intset into something 12 times larger.
server: redis-8.12
duration: 10m
sample: 1s
workloads:
  - &plain {name: no-ttl, type: set, member: integer, preload: 1, members: 1, member-writes: 1}
  - {<<: *plain, name: one-ttl, member-ttl: 1d}
timeline:
  - {at: 0s, set: {one-ttl.member-ttl: none}}
