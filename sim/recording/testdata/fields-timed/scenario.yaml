# A million hash fields lapse at once.
server: redis-7.4
duration: 6s
sample: 100ms
workloads:
  - {name: user, type: hash, preload: 5000, members: 200, value: 8, member-ttl: 2s}
