duration: 80s
sample: 1s
replica: {}
workloads:
  - {name: all, writes: 1789, value: {uniform: [10, 1000]}, ttl: {uniform: [1s, 12s]}}
  - {name: blonger-name, preload: 43034, value: 50, ttl: none}
server: redis-7.0
event-loop: 100
allocator: system
