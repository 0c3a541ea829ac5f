# Valkey's child writes to a page of each large value that it has saved.
duration: 40s
sample: 2s
workloads:
  - {name: a, preload: 8000, keys: 8000, writes: 100, value: 10000, ttl: {uniform: [1s, 200s]}}
timeline: [{at: 10s, bgsave: 15s}]
event-loop: 200
