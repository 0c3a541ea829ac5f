# Twitter's cache cluster 52: a busy cache with TTLs of 12 hours to 14 days.
# Built from the published means in github.com/twitter/cache-trace (Twitter, CC BY 4.0), not from
# the trace. It is one node, with its working set of 14,057 MB as the pool of keys.
server: redis-8.8
duration: 1h
steady-start: true
workloads:
  - &cluster
    name: new-keys                # the working set is written once over the week
    key: 20
    value: 273
    ttl: {mix: {1d: 65%, 14d: 27%, 12h: 7%}}
    writes: 79
  - {<<: *cluster, name: popular, keys: 48000000, zipf: 1.2117, reads: 22550, writes: 1376}
