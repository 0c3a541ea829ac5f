# Values of many sizes lapse, while a few that stay keep coming, and land in the slabs that are emptying.
duration: 70s
sample: 2s
workloads:
  - {name: temp, writes: 4000, stop: 25s, value: {lognormal: {median: 300, p99: 8kb}}, ttl: {uniform: [15s, 35s]}}
  - {name: keep, writes: 200, value: {lognormal: {median: 300, p99: 8kb}}}
event-loop: 200
