duration: 80s
sample: 1s
shards: 1
workloads:
  - {name: all, writes: 514, value: {uniform: [10, 1000]}, ttl: {exponential: 2s}}
  - {name: blonger-name, preload: 32991, value: 8, ttl: 1d}
server: redis-8.8
event-loop: 100
