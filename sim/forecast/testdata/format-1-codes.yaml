# A server's keys as they stood, and the writes that would keep them coming.
#
# - Writes add up to what INFO shows, 599 new keys with a TTL a second. How they divide among
#   families follows the dump's deadlines, which alone suggest 0.00016.

server: redis-7.4
event-loop: 1198
duration: 10m

workloads:
  - name: code  # code:*
    key: 17
    value: 1000
    preload: 12137
    ttl: 20s
    writes: 599
    at-start: {ttl: {mix: [
        {weight: 0.239%, of: 0.005s},
        {weight: 0.157%, of: 0.046s},
        {weight: 0.214%, of: 0.086s},
        {weight: 0.173%, of: 0.125s},
        {weight: 99.2%, of: {uniform: [0.167s, 20.1s]}}]}, dead: 26722, unswept: 1m12s}
  - name: session  # session:*; no writes are assumed
    key: 20
    value: {uniform: [250, 350]}
    preload: 119988
    ttl: {uniform: [1h57m, 23h55m]}
  - name: other  # *
    key: 20
    value: {uniform: [227, 340]}
    preload: 12
    ttl: 19h
    writes: 0.00016
    at-start: {ttl: {mix: [
        {weight: 8.33%, of: 3h4m},
        {weight: 83.3%, of: {uniform: [5h43m, 14h42m]}},
        {weight: 8.33%, of: 19h4m}]}}
