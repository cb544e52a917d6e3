name: offloadkit
description: Lists, builds or tests a matrix of GPU offload builds, or merges their results

inputs:
  command:
    description: matrix, build, test or report; or install, which only puts offloadkit on PATH
    default: build
  args:
    description: The command's arguments, quoted as for a shell. Nothing in them is expanded
    default: ""
  toolchains:
    description: The parts that `offloadkit toolchain install` is to install, as in "dpcpp rocm"
    default: ""
  accept-licences:
    description: true accepts the licences of those parts, among them Intel's and NVIDIA's EULAs
    default: "false"
  name:
    description: Names the job's artifacts
    default: ${{ matrix.name }}
  cache:
    description: false neither restores nor saves stages, and leaves the cache's folder as it is
    default: "true"
  cache-size:
    description: The most of the stage cache that a job saves
    default: 1G
  reproducers:
    description: false uploads none. They contain your code
    default: "true"
  requirements:
    description: Python packages to install beside offloadkit, for a config or a shared cache
    default: ""

outputs:
  matrix:
    description: After `matrix`, the jobs, for fromJSON
    value: ${{ steps.run.outputs.matrix }}
  result:
    description: After `build` or `test`, the path of the result as JSON
    value: ${{ steps.run.outputs.result }}

# Inputs reach scripts as variables only. Paths come from the scripts, and not from the `runner` and
# `github` contexts, which in a container job name the host's folders.
runs:
  using: composite
  steps:
    - name: Check the inputs
      id: prepare
      shell: bash
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_NAME: ${{ inputs.name }}
        INPUT_CACHE: ${{ inputs.cache }}
        INPUT_REQUIREMENTS: ${{ inputs.requirements }}
        JOB_INDEX: ${{ strategy.job-index }}
      run: python3 "$GITHUB_ACTION_PATH/steps.py" prepare

    - name: Restore offloadkit
      if: steps.prepare.outputs.installed != 'true'
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.prepare.outputs.program }}
        key: ${{ steps.prepare.outputs.program-key }}

    - name: Install offloadkit
      id: install
      shell: bash
      env:
        INPUT_REQUIREMENTS: ${{ inputs.requirements }}
      run: python3 "$GITHUB_ACTION_PATH/steps.py" install

    - name: Save offloadkit
      if: steps.install.outputs.compiled == 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.prepare.outputs.program }}
        key: ${{ steps.prepare.outputs.program-key }}

    - name: Install toolchains
      if: inputs.toolchains != ''
      shell: bash
      env:
        INPUT_TOOLCHAINS: ${{ inputs.toolchains }}
        INPUT_ACCEPT_LICENCES: ${{ inputs.accept-licences }}
      run: python3 "$GITHUB_ACTION_PATH/steps.py" toolchains

    - name: Restore stages
      if: steps.prepare.outputs.stages != ''
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.prepare.outputs.stages }}
        key: ${{ steps.prepare.outputs.stages-key }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: |
          ${{ steps.prepare.outputs.stages-key }}-
          offloadkit-stages-${{ steps.prepare.outputs.command }}-

    - name: Restore the last run's results
      if: steps.prepare.outputs.command == 'matrix' || steps.prepare.outputs.command == 'report'
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.prepare.outputs.history }}
        key: ${{ steps.prepare.outputs.history-key }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ steps.prepare.outputs.history-key }}-

    - name: Download this run's results
      if: steps.prepare.outputs.command == 'report'
      uses: actions/download-artifact@v8
      with:
        pattern: offloadkit-result-*
        path: ${{ steps.prepare.outputs.downloads }}
        merge-multiple: true

    - name: Run offloadkit
      id: run
      if: steps.prepare.outputs.command != 'install'
      shell: bash
      env:
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_CACHE: ${{ inputs.cache }}
        INPUT_CACHE_SIZE: ${{ inputs.cache-size }}
        INPUT_REPRODUCERS: ${{ inputs.reproducers }}
        COMMAND: ${{ steps.prepare.outputs.command }}
        LABEL: ${{ steps.prepare.outputs.label }}
      run: python3 "$GITHUB_ACTION_PATH/steps.py" run

    - name: Upload the result
      if: ${{ !cancelled() && steps.run.outputs.result != '' }}
      uses: actions/upload-artifact@v7
      with:
        name: offloadkit-result-${{ steps.prepare.outputs.label }}
        path: ${{ steps.run.outputs.result }}
        overwrite: true

    - name: Upload reproducers
      if: ${{ !cancelled() && steps.run.outputs.reproducers != '' }}
      uses: actions/upload-artifact@v7
      with:
        name: offloadkit-reproducers-${{ steps.prepare.outputs.label }}
        path: ${{ steps.run.outputs.reproducers }}
        overwrite: true

    - name: Upload the report
      if: ${{ !cancelled() && steps.run.outputs.report != '' }}
      uses: actions/upload-artifact@v7
      with:
        name: offloadkit-report
        path: ${{ steps.run.outputs.report }}
        overwrite: true

    - name: Save stages
      if: ${{ !cancelled() && steps.run.outputs.result != '' && steps.prepare.outputs.stages != '' }}
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.prepare.outputs.stages }}
        key: ${{ steps.prepare.outputs.stages-key }}-${{ github.run_id }}-${{ github.run_attempt }}

    - name: Save this run's results
      if: ${{ !cancelled() && steps.run.outputs.report != '' }}
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.prepare.outputs.history }}
        key: ${{ steps.prepare.outputs.history-key }}-${{ github.run_id }}-${{ github.run_attempt }}
