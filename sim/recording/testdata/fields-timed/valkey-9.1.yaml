server: valkey-9.1
duration: 6s
sample: 100ms
workloads:
  - {name: user, type: hash, preload: 5000, members: 200, value: 8, member-ttl: 2s}
event-loop: 100
costs:
  examine: 158ns
  expire: 570ns
  expire-member: 152ns
  free-member: 148ns
  rehash-key: 124ns
  rescan-bucket: 19ns
