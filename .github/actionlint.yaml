self-hosted-runner:
  labels: [level_zero, cuda, hip]
