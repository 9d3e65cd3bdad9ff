# Small enough to answer within a display frame on a CPU. docs/model.md explains each setting.
architecture:
  encoder: mobilenetv3_large_100.ra_in1k
  width: 320
  height: 256
  context_channels: 16
  decoder_channels: 96
  bottleneck_blocks: 3
  head_channels: 64
  detail_channels: 16
  dropout: 0.2
  samples: 20
  doubt: true
training:
  epochs: 16
  batch_size: 4
  learning_rate: 6.0e-3
  encoder_learning_rate: 2.0e-4
  frozen_stages: 2  # the encoder's first stages cost most, and need to change least
  frozen_norms: true
  loss: {ew_mse: 10, kl: 1, cc: 1, nss: 0.25}
  least_sigma: 0.02
  mirror: photos
  colour_jitter: 0.2
  validation_share: 0.05
