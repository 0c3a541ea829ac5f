duration: 80s
sample: 1s
shards: 3
workloads:
  - {name: all, writes: 1468, value: 40, ttl: {exponential: 5s}}
  - {name: blonger-name, preload: 31726, value: 8, ttl: 1d}
server: redis-7.4
event-loop: 100
