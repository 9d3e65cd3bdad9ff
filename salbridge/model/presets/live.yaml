# Small enough to answer within a display frame on a CPU. docs/model.md explains each setting.
architecture:
  encoder: mobilenetv3_large_100.ra_in1k
  width: 288
  height: 224
  context_channels: 16
  decoder_channels: 64
  head_channels: 32
  detail_channels: 16
  dropout: 0.1
  samples: 20
training:
  epochs: 12
  batch_size: 8
  learning_rate: 3.0e-3
  encoder_learning_rate: 1.0e-3
  frozen_stages: 2  # the encoder's first stages cost most, and need to change least
  loss: {ew_mse: 10, kl: 1, cc: 1, nss: 0.35}
  least_sigma: 0.02
  mirror: photos
  validation_share: 0.1
