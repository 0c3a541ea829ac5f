# 1,000 keys share a deadline among 100,000 that do not (redis/redis pull 15620).
# Reported there with 0, 10k, 100k and 1M background keys: 1000, 1000, 416 and 43 reclaimed in 180 s.
server: redis-8.12
duration: 181s
sample: 1s
event-loop: 0
workloads:
  - {name: background, preload: 100000, value: 16, ttl: 1h}
  - {name: probe, preload: 1000, value: 16, ttl: 1s}
