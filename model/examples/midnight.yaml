# Daily counters that all lapse at midnight, on one shard of a cluster that has a replica.
server: redis-7.4
shards: 3
replica: {delay: 2s}
time-of-day: "23:57"
duration: 4m
sample: 500ms
workloads:
  - {name: counter, preload: 3000000, writes: 2000, value: {integer: 12345}, align: midnight}
  - {name: session, keys: 200000, zipf: 0.8, reads: 5000, deletes: 50, fill: true, sliding: true, value: 300, ttl: 30m}
