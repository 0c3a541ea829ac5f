# A slow SCAN starves the active cycle (redis/redis issue 15411).
server: redis-8.8
duration: 4m
sample: 2s
workloads:
  - {name: token, writes: 2000, value: 100, ttl: 10s}
scans:
  - {start: 60s, calls: 10, count: 100}
