duration: 150s
sample: 2s
config:
  maxmemory: 20mb
  maxmemory-policy: allkeys-lru
workloads:
  - {name: item, keys: 100000, zipf: 0.8, reads: 2000, fill: true, value: 500, ttl: {uniform: [1m, 1h]}}
  - {name: profile, keys: 8000, zipf: 0.5, reads: 500, fill: true, value: 500}
  - {name: otp, writes: 100, value: 1kb, ttl: 5s}
server: valkey-9.1
event-loop: 100
