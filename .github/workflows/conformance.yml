# One job for each adapter. docs/ci.md says how to point the GPU jobs at a runtime.
name: conformance

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  opencl:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/conformance
        with:
          backend: opencl

  level_zero_emulated:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - run: .ci/install
      - uses: ./.github/actions/conformance
        with:
          session: emulated
          backend: level_zero

  # A pull request's code must not run on a self-hosted machine before it is reviewed.
  level_zero:
    if: vars.LEVEL_ZERO_RUNTIME != '' && github.event_name != 'pull_request'
    runs-on: [self-hosted, level_zero]
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/conformance
        with:
          backend: level_zero
          runtime: ${{ vars.LEVEL_ZERO_RUNTIME }}

  cuda:
    if: vars.CUDA_RUNTIME != '' && github.event_name != 'pull_request'
    runs-on: [self-hosted, cuda]
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/conformance
        with:
          backend: cuda
          runtime: ${{ vars.CUDA_RUNTIME }}

  hip:
    if: vars.HIP_RUNTIME != '' && github.event_name != 'pull_request'
    runs-on: [self-hosted, hip]
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/conformance
        with:
          backend: hip
          runtime: ${{ vars.HIP_RUNTIME }}

  project:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: ${{ runner.temp }}/bin/micromamba
      - run: PATH="$RUNNER_TEMP/bin:$PATH" .ci/run
