# A save that lasts 20 s with no requests at all: expiry alone copies the pages.
duration: 50s
sample: 1s
workloads:
  - {name: item, preload: 300000, value: 400, ttl: {uniform: [1s, 200s]}}
timeline: [{at: 20s, bgsave: 20s}]
allocator: system
