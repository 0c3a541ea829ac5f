# A week of a billion-key session store with a daily cycle, growth and a Monday rush.
server: redis-8.8
config: {maxmemory: 420gb}
duration: 7d
sample: 20m
steady-start: true
workloads:
  - name: session
    key: "session:0123456789abcdef:{n}"
    writes: 11000
    value: {lognormal: {median: 180, p99: 900}}
    ttl: {mix: {1d: 90%, 2h: 10%}}
    jitter: 10m
    daily: {peak: "19:00", swing: 40%}
    growth: {by: 2%, every: 1d}
  - name: otp
    writes: 300
    value: 1kb
    ttl: 5m
    bursts: [{at: 9h, for: 30m, factor: 8}]
  - {name: report, preload: 100, value: 50mb, ttl: 1h}
