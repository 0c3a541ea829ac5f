# A server's keys as they stood, and the writes that would keep them coming.
#
# - Writes add up to what INFO shows, 245 new keys with a TTL a second. How they divide among
#   families follows the dump's deadlines, which alone suggest 248.
# - Unless a workload has reads, nobody is taken to read its keys once they are dead. Reads would
#   reclaim them sooner.
# - Collections without member TTLs are simulated as strings of the same size, so freeing a large
#   one shows no stall.
# - A dump's time is rounded down to the second, so the scenario starts half a second on, with a
#   few more keys dead.

server: redis-7.2
event-loop: 4177
duration: 10m

workloads:
  - name: session  # session:*, each a hash
    key: 20
    value: {mix: [
        {weight: 4.05%, of: {uniform: [182, 273]}},
        {weight: 63.7%, of: {uniform: [228, 342]}},
        {weight: 32.2%, of: {uniform: [274, 411]}}]}
    preload: 21602
    ttl: 56s
    writes: 248
    at-start: {ttl: {mix: [
        {weight: 0.0552%, of: 0.035s},
        {weight: 53.8%, of: {uniform: [0.618s, 47.1s]}},
        {weight: 3.03%, of: {uniform: [47.1s, 49.1s]}},
        {weight: 7.83%, of: {uniform: [49.3s, 53.2s]}},
        {weight: 2.49%, of: {uniform: [53.3s, 54.2s]}},
        {weight: 7.01%, of: {uniform: [54.4s, 56.3s]}},
        {weight: 9.66%, of: {uniform: [56.5s, 58.4s]}},
        {weight: 6.36%, of: {uniform: [58.5s, 59.4s]}},
        {weight: 9.76%, of: {uniform: [59.5s, 1m1s]}}]}, dead: 2802, unswept: {mix: [
        {weight: 8.58%, of: 0.001s},
        {weight: 91.4%, of: {uniform: [1.59s, 22s]}}]}}
  - name: no-ttl  # *
    key: 17
    value: {uniform: [150, 249]}
    preload: 20000
