# A timeline: an import lands, hz is raised, a TTL is cut, and the server restarts.
server: redis-7.4
config: {maxmemory: 200mb, maxmemory-policy: volatile-lru}
duration: 30m
sample: 5s
workloads:
  - {name: session, preload: 300000, value: 200, ttl: 24h}
  - {name: upload, writes: 100, value: 4kb, ttl: 2m}
timeline:
  - {at: 8m, load: {session: 100000}}
  - {at: 14m, set: {hz: 100}}
  - {at: 20m, set: {upload.ttl: 30s}}
  - {at: 26m, restart: true}
