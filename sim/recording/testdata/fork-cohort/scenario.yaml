# A cohort lapses during a save. Its pages count as copied if they go back before the child has gone, which is up to chance.
duration: 48s
sample: 2s
workloads:
  - {name: a, preload: 100000, value: 300}
  - {name: b, preload: 200000, value: 300, ttl: 16100ms}
timeline: [{at: 10s, bgsave: 13s}]
event-loop: 200
