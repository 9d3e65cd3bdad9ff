# OpenDS's carData.txt. docs/import.md explains each key.
name: OpenDS trajectory
unnamed:
  after: Used Format
  columns: [ms, x, y, z, qx, qy, qz, qw, kmh, steering, gas, brake, engine, yaw, pitch]
  participant: Driver
  scenario: Driving Task
time: {column: ms, unit: ms}
head:
  axes: [right, up, back]
  position: [x, y, z]
  quaternion: [qx, qy, qz, qw]
  turned_deg: [yaw, pitch]  # only with a headset
