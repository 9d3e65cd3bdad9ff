# Context-SalNET as Vozniak et al. (WACV 2023) describe it, for GPUs. A comment marks what their text leaves open.
architecture:
  layout: mirrored
  encoder: vgg16.tv_in1k
  width: 224
  height: 224
  clahe: 2.0  # open: the clip limit
  context_channels: 64  # open
  output_bias: -7  # open: the logit of a sparse label's mean; from higher up, training heads for zeros
  dropout: 0.2  # open
  samples: 20  # open
training:
  epochs: 100  # open: the most
  batch_size: 96
  frames_at_once: 8  # on a CPU; a GPU takes as many as fit
  learning_rate: 1.0e-5
  encoder_learning_rate: 1.0e-5
  schedule: constant
  weight_decay: 0  # plain Adam
  frozen_stages: 0
  loss: {ew_mse: 1}
  least_sigma: 0  # the dataset's own ground truth
  mirror: none
  validation_share: 0.2
  best_by: auc
  patience: 10  # open: epochs without a better score
