# One job for each adapter, and one that joins them. docs/ci.md says how to point the GPU jobs at a runtime.
name: conformance

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 2 * * *"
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

  windows:
    runs-on: windows-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      # The runner is elevated, so the ICD loader ignores OCL_ICD_FILENAMES and takes only a registered driver.
      - name: Register the CPU driver that the session is about to install
        shell: pwsh
        run: |
          $driver = Join-Path $env:GITHUB_WORKSPACE '.nox\conformance\Library\bin\intelocl64.dll'
          reg add 'HKLM\SOFTWARE\Khronos\OpenCL\Vendors' /v $driver /t REG_DWORD /d 0 /f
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

  # It reports and does not gate: each adapter's own job has done that.
  matrix:
    needs: [opencl, windows, level_zero_emulated, level_zero, cuda, hip]
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: python -m pip install .
      - uses: actions/download-artifact@v4
        with:
          path: jobs
      - uses: actions/cache/restore@v4
        with:
          path: reports/matrix/history.json
          key: history-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: history-
      - name: Join the results of every job that ran
        env:
          JOBS: ${{ toJSON(needs) }}
          RUN_URL: ${{ github.server_url }}/${{ github.repository }}/actions/runs/${{ github.run_id }}
        run: |
          mapfile -t ran < <(jq -r 'to_entries[] | select(.value.result != "skipped") | "jobs/" + .key' <<< "$JOBS")
          urcts report "${ran[@]}" --allow-missing --no-untriaged --out reports/matrix \
            --history reports/matrix/history.json --run-url "$RUN_URL" --summary "$GITHUB_STEP_SUMMARY" --annotate
      # Only the main branch makes history. A pull request reads it.
      - if: github.ref == 'refs/heads/main'
        uses: actions/cache/save@v4
        with:
          path: reports/matrix/history.json
          key: history-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        with:
          name: matrix
          path: reports/matrix
          overwrite: true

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
