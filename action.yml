name: spidersvc audit
description: Find every place on a site that still has a word, and fail if there is one.
inputs:
  url:
    description: The site's address. With `folder`, the address that it will be deployed to.
    required: true
  keywords:
    description: The words or phrases to look for, one on each line.
    default: ""
  keywords-file:
    description: A text, CSV or xlsx file with more of them.
    default: ""
  folder:
    description: Read the site from this built folder, and make no request.
    default: ""
  approvals-file:
    description: A table of the phrases and gaps that may stay.
    default: ""
  fail-on:
    description: "`match`, `broken`, both, or blank. With `match`, a gap fails the step too."
    default: match
  options:
    description: Further options of `spidersvc audit`, one on each line, like `--depth=3`.
    default: ""
  out:
    description: The folder for the results. By default, a new one in the runner's temporary folder.
    default: ""
outputs:
  verdict:
    description: "`found`, `clear` or `unknown`."
    value: ${{ steps.audit.outputs.verdict }}
  results:
    description: The folder with the report and the other result files.
    value: ${{ steps.audit.outputs.results }}
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false
    - name: Install spidersvc
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/spidersvc"
        "$RUNNER_TEMP/spidersvc/bin/pip" install --quiet \
          --constraint "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH"
    - id: audit
      name: Audit
      shell: bash
      # As variables, no input can become part of a command.
      env:
        INPUT_URL: ${{ inputs.url }}
        INPUT_KEYWORDS: ${{ inputs.keywords }}
        INPUT_KEYWORDS_FILE: ${{ inputs.keywords-file }}
        INPUT_FOLDER: ${{ inputs.folder }}
        INPUT_APPROVALS_FILE: ${{ inputs.approvals-file }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_OPTIONS: ${{ inputs.options }}
        INPUT_OUT: ${{ inputs.out }}
      run: bash "$GITHUB_ACTION_PATH/deploy/github-action.sh" "$RUNNER_TEMP/spidersvc/bin"
