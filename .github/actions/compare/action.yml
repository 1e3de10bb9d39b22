name: Compare with last night
description: Publishes the folder `report`, fails on a regression since the last run, and keeps this one for the next.
inputs:
  name:
    description: Tells this job's reports from the others'.
    required: true
runs:
  using: composite
  steps:
    - uses: actions/upload-artifact@v6
      with:
        name: report-${{ inputs.name }}
        path: report
        overwrite: true
    - run: cat report/report.md >>"$GITHUB_STEP_SUMMARY"
      shell: bash
    - uses: actions/cache/restore@v5
      with:
        path: last-night.json
        key: report-${{ inputs.name }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: report-${{ inputs.name }}-
    - name: Compare
      if: hashFiles('last-night.json') != ''
      run: |
        status=0
        changes=$(.tox/*/bin/scalecheck report last-night.json report) || status=$?
        printf '## Since last night\n\n~~~~\n%s\n~~~~\n' "$changes" | tee -a "$GITHUB_STEP_SUMMARY"
        exit "$status"
      shell: bash
    - if: ${{ !cancelled() && hashFiles('report/report.json') != '' }}
      run: cp report/report.json last-night.json
      shell: bash
    - if: ${{ !cancelled() && hashFiles('report/report.json') != '' }}
      uses: actions/cache/save@v5
      with:
        path: last-night.json
        key: report-${{ inputs.name }}-${{ github.run_id }}-${{ github.run_attempt }}
