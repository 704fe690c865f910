#!/usr/bin/env bash
# The audit step of action.yml. Its argument is the folder that has spidersvc and its Python.
set -euo pipefail
bin=$1
out=${INPUT_OUT:-$(mktemp -d "$RUNNER_TEMP/audit.XXXXXX")}

# A blank value counts as not given. With `=`, none can be taken for an option.
words=(
  "--keyword=$INPUT_KEYWORDS" "--keywords-file=$INPUT_KEYWORDS_FILE" "--folder=$INPUT_FOLDER"
  "--approvals-file=$INPUT_APPROVALS_FILE" "--fail-on=$INPUT_FAIL_ON"
)
while read -r option; do
  if [[ $option ]]; then words+=("$option"); fi
done <<<"$INPUT_OPTIONS"

# The log quotes the site, and GitHub would obey a line of it that looks like one of its commands.
token=$("$bin/python" -I -c 'import secrets; print(secrets.token_hex())')
echo "::stop-commands::$token"
code=0
{ "$bin/spidersvc" audit "${words[@]}" "--out=$out" -- "$INPUT_URL" >/dev/null; } 2>&1 || code=$?
echo "::$token::"

# With 2, nothing was run, and any files are an earlier job's.
if [[ $code != 2 && -f $out/summary.json ]]; then
  cat -- "$out/summary.md" >>"$GITHUB_STEP_SUMMARY"
  verdict=$("$bin/python" -I -c 'import json, sys; print(json.load(sys.stdin.buffer)["verdict"])' \
    <"$out/summary.json")
  printf 'verdict=%s\nresults<<%s\n%s\n%s\n' "$verdict" "$token" "$out" "$token" >>"$GITHUB_OUTPUT"
fi
exit "$code"
