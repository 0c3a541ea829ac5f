duration: 80s
sample: 1s
config:
  maxmemory: 6mb
  maxmemory-policy: noeviction
  maxmemory-samples: 10
workloads:
  - {name: alonger-name, keys: 66990, zipf: 0.6, reads: 2847, fill: true, value: 400, ttl: 1h}
  - {name: blonger-name, writes: 364, value: 1kb, ttl: {mix: {3s: 4, 1h: 1}}}
server: redis-6.2
event-loop: 100
