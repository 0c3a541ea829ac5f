# A server's keys as they stood, and the writes that would keep them coming.
#
# - Writes add up to what INFO shows, 909 new keys with a TTL a second. How they divide among
#   families follows the dump's deadlines, which alone suggest 0.
# - No family in the dump looks as if it takes those writes, so the scenario leaves them out. Add
#   them where they belong.

server: valkey-9.1
event-loop: 4324
config:
  maxmemory: 40mb
  maxmemory-policy: allkeys-lru
duration: 10m

workloads:
  - name: page  # page:*
    key: 13
    value: {uniform: [501, 700]}
    preload: 54867
    ttl: 1h
    writes: 715
    at-start: {ttl: {mix: [
        {weight: 19.8%, of: {uniform: [57m3s, 58m59s]}},
        {weight: 80.2%, of: {uniform: [59m10s, 1h]}}]}}
  - name: other  # *
    key: 13
    value: {uniform: [522, 693]}
    preload: 31
    ttl: 1h
    writes: 0.324
    at-start: {ttl: {mix: [
        {weight: 19.4%, of: {uniform: [57m2s, 58m56s]}},
        {weight: 80.6%, of: {uniform: [59m14s, 59m56s]}}]}}
