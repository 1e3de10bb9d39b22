name: Set up
description: Python, tox, and the programs that earlier runs fetched from conda-forge.
inputs:
  programs:
    description: Names the set of programs that this job fetches, for the cache.
    default: default
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v6
      with:
        python-version: "3.11"
        cache: pip
    - uses: actions/cache@v5
      with:
        path: ~/.cache/scalecheck/programs
        key: programs-${{ inputs.programs }}-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles('harness/model/settings.py', 'harness/backends/local.py') }}
    - run: make .venv/bin/tox && echo "$PWD/.venv/bin" >>"$GITHUB_PATH"
      shell: bash
