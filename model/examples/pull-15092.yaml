# In a cluster, 200 one-field hashes in separate slots drain in about 20 s (redis/redis pull 15092).
server: redis-8.8
shards: 1
duration: 30s
sample: 500ms
workloads:
  - {name: hash, type: hash, preload: 200, members: 1, value: 8, member-ttl: 1s}
