# Twitter's cache cluster 15: only writes, each of a new key that lives 30 s.
# Built from the published means in github.com/twitter/cache-trace (Twitter, CC BY 4.0), not from
# the trace. It is one node, with 9,020 requests a second.
server: redis-8.8
duration: 10m
steady-start: true
workloads:
  - name: cluster15
    key: 18
    value: 102
    ttl: 30s
    writes: 9020
