# Scooping from replayed tracks. docs/scooping.md has the search for the deployment settings.
methods:
  diffusion:
    changes: {network: {head: diffusion, force: true}}
    deployment: {stiffness: 200, rotational_stiffness: 3, executed_steps: 4, temperature: 0}
  act:
    changes: {network: {head: act, force: true}}
    deployment: {stiffness: 200, rotational_stiffness: 3, executed_steps: 4, temperature: 0}
  flow:
    changes: {network: {head: flow, force: true}}
    deployment: {stiffness: 500, rotational_stiffness: 15, executed_steps: 4, temperature: 0}
  diffusion_pose_only:
    changes: {network: {head: diffusion, force: false}}
    deployment: {stiffness: 3000, rotational_stiffness: 15, executed_steps: 4, temperature: 0}
  act_pose_only:
    changes: {network: {head: act, force: false}}
    deployment: {stiffness: 3000, rotational_stiffness: 3, executed_steps: 4, temperature: 0}
  flow_pose_only:
    changes: {network: {head: flow, force: false}}
    deployment: {stiffness: 500, rotational_stiffness: 3, executed_steps: 4, temperature: 0}
  diffusion_real_views:
    changes: {network: {head: diffusion, force: true}, augmentation: {novel_share: 0}}
    deployment: {stiffness: 500, rotational_stiffness: 3, executed_steps: 8, temperature: 0}

sizes:
  cpu:
    scoops: {demonstrations: 39, image_size: 96, views: 8, view_distance: 0.05}
    network:
      vision: {kind: keypoints, patch: 4, channels: 16}
      vision_width: 48
      width: 96
      unet_channels: [32, 48]
      transformer: {width: 48, layers: 3, heads: 2, mlp_ratio: 2}
      steps_per_token: 4
      style_size: 8
    augmentation: {novel_share: 0.7, kick: 0.008, kick_decay: 0.8, force_noise: 3}
    training:
      {steps: 4000, batch: 64, optimiser: muon, warmup: 50, ema: 0.99, threads: 1,
       weight_decay: 0.05, learning_rate: 0.005, horizon_decay: 0.85, history_dropout: 0.5}

  paper: # the paper gives the ResNet and the horizons; the other sizes are Diffusion Policy's and ACT's usual ones
    scoops: {demonstrations: 39, image_size: 224, views: 8, view_distance: 0.05}
    network:
      vision: {kind: resnet18, weights: microsoft/resnet-18}
      vision_width: 32
      width: 256
      unet_channels: [256, 512, 1024]
      transformer: {width: 512, layers: 4, heads: 8, mlp_ratio: 6}
      steps_per_token: 1
      style_size: 32
    augmentation: {novel_share: 0.7, kick: 0.008, kick_decay: 0.8, force_noise: 3}
    training:
      {steps: 30000, batch: 64, learning_rate: 0.0001, weight_decay: 0.01, warmup: 500, ema: 0.999, history_dropout: 0.5}
