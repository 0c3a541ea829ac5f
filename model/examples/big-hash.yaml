# Freeing a hash of a million fields stalls the server, until lazy freeing is turned on.
server: redis-7.4
config: {lazyfree-lazy-expire: no}
duration: 30s
sample: 100ms
workloads:
  - {name: leaderboard, type: hash, preload: 1, members: 1000000, value: 16, ttl: 10s}
