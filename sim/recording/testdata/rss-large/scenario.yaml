# Each value has pages of its own, and they are freed slowly.
duration: 70s
sample: 2s
workloads:
  - {name: temp, writes: 180, stop: 25s, value: 20000, ttl: 27s}
  - {name: keep, writes: 20, stop: 25s, value: 20000}
event-loop: 200
