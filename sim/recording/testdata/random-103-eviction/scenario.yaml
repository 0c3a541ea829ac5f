duration: 80s
sample: 1s
config:
  maxmemory: 6mb
  maxmemory-policy: volatile-lru
  maxmemory-samples: 10
workloads:
  - {name: all, keys: 179537, zipf: 0.6, reads: 1570, fill: true, value: 400, ttl: 1h}
  - {name: bll, writes: 88, value: 1kb, ttl: {exponential: 9s}}
server: redis-7.2
event-loop: 100
