name: Run the suite on one backend
description: Runs a nox session, writes the job summary and keeps the reports.

inputs:
  backend:
    description: opencl, level_zero, cuda or hip
    required: true
  session:
    description: conformance or emulated
    default: conformance
  runtime:
    description: A UR build tree or prefix on the runner. Empty for the embedded runtime.
    default: ""

runs:
  using: composite
  steps:
    - uses: actions/setup-python@v5
      with:
        python-version: "3.12"
    - shell: bash
      env:
        SESSION: ${{ inputs.session }}
        BACKEND: ${{ inputs.backend }}
        RUNTIME: ${{ inputs.runtime }}
      run: |
        python -m pip install "nox[uv]"
        nox -s "$SESSION" -- --backend "$BACKEND" ${RUNTIME:+--runtime "$RUNTIME"} --no-untriaged --out reports/ci
    - if: always() && hashFiles('reports/ci/results.json') != ''
      shell: bash
      env:
        SESSION: ${{ inputs.session }}
      run: |
        PATH="$PWD/.nox/$SESSION/bin:$PWD/.nox/$SESSION/Scripts:$PATH"
        urcts gate reports/ci --no-untriaged --summary "$GITHUB_STEP_SUMMARY"
    - if: always()
      uses: actions/upload-artifact@v4
      with:
        # The job `matrix` finds each job's results by the job's id.
        name: ${{ github.job }}
        # A core file holds the job's variables.
        path: |
          reports/ci
          !reports/ci/cores
        overwrite: true
