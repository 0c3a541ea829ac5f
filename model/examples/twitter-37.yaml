# Twitter's cache cluster 37: 20 KB values, nine in ten of which live 20 s.
# Built from the published means in github.com/twitter/cache-trace (Twitter, CC BY 4.0), not from
# the trace. It is one node, with its working set of 3,121,435 MB as the pool of keys.
server: redis-8.8
duration: 1h
steady-start: true
workloads:
  - name: cluster37
    key: 72
    value: 20134
    ttl: {mix: {20s: 91%, 300s: 6%, 2h: 2%, 600s: 1%}}
    keys: 154000000
    zipf: 0.4251
    reads: 2615
    writes: 1535
