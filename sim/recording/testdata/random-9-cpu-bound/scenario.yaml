duration: 80s
sample: 1s
workloads:
  - {name: all, preload: 969841, value: 8, ttl: 8s}
  - {name: bll, writes: 247, value: 100, ttl: 13s, reads: 500}
