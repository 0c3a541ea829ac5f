duration: 80s
sample: 1s
replica: {}
workloads:
  - {name: all, writes: 1603, value: {integer: 123456}, ttl: {mix: {3s: 4, 1h: 1}}}
  - {name: blonger-name, preload: 67455, value: 8, ttl: none}
server: valkey-9.1
event-loop: 100
