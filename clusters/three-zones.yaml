# One machine type in three zones. As on real clouds, the machines report slightly different memory.
version: 1
nodeGroups:
  - {name: zone-a, zone: a, size: 1, max: 10, cpu: 4, memory: 16116152Ki}
  - {name: zone-b, zone: b, size: 1, max: 10, cpu: 4, memory: 15944120Ki}
  - {name: zone-c, zone: c, size: 1, max: 10, cpu: 4, memory: 16116152Ki}
