# Twitter's cache cluster 24: a fifth of the writes live 60 s, and most 14 days.
# Built from the published means in github.com/twitter/cache-trace (Twitter, CC BY 4.0), not from
# the trace. It is one node, with its working set of 5,228 MB as the pool of keys.
server: redis-8.8
duration: 6h
steady-start: true
workloads:
  - &cluster
    name: new-keys                # the working set is written once over the week
    key: 32
    value: 699
    ttl: {mix: {14d: 71%, 60s: 19%, 30d: 3%, 1d: 2%, 1h: 2%}}
    writes: 12
  - {<<: *cluster, name: popular, keys: 7150000, zipf: 1.3726, reads: 5237, writes: 41}
