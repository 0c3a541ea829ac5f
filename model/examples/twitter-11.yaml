# Twitter's cache cluster 11: a few 20 s keys among many of 5 days.
# Built from the published means in github.com/twitter/cache-trace (Twitter, CC BY 4.0), not from
# the trace. It is one node, with its working set of 1,898 MB as the pool of keys.
server: redis-8.8
duration: 6h
steady-start: true
workloads:
  - &cluster
    name: new-keys                # the working set is written once over the week
    key: 24
    value: 170
    ttl: {mix: {5d: 97%, 20s: 3%}}
    writes: 16
  - {<<: *cluster, name: popular, keys: 9800000, zipf: 1.4891, reads: 4035, writes: 109}
