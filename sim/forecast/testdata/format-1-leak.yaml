# A server's keys as they stood, and the writes that would keep them coming.
#
# - Writes add up to what INFO shows, 295 new keys with a TTL a second. How they divide among
#   families follows the dump's deadlines, which alone suggest 295.
# - A dump's time is rounded down to the second, so the scenario starts half a second on, with a
#   few more keys dead.

server: redis-8.8
event-loop: 630
duration: 10m

workloads:
  - name: page  # page:*
    key: 17
    value: {uniform: [501, 1100]}
    preload: 17770
    ttl: 1m
    writes: 295
    at-start: {ttl: steady, dead: 2484, unswept: {mix: {0.001s: 47.2%, 15s: 52.8%}}}
  - name: no-ttl  # *
    key: 19
    value: {mix: [
        {weight: 81.2%, of: {uniform: [350, 450]}},
        {weight: 18.8%, of: 2000}]}
    preload: 49250
