# Large hashes are written whole, so those that stay pin few slabs.
duration: 60s
sample: 2s
workloads:
  - {name: temp, type: hash, members: 600, writes: 25, stop: 20s, value: 250, ttl: 22s}
  - {name: keep, type: hash, members: 600, writes: 2, stop: 20s, value: 250}
event-loop: 200
