duration: 80s
sample: 1s
workloads:
  - {name: alonger-name, type: hash, writes: 53, members: 30, value: 100, member-ttl: {mix: {3s: 4, 1h: 1}}}
  - {name: bll, type: hash, keys: 240, member-writes: 857, member-reads: 300, value: 20, member-ttl: {mix: {3s: 4, 1h: 1}}}
server: redis-7.4
event-loop: 100
