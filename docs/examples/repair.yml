name: Tests
on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: '3.12'
      - run: pip install . pytest && python -m pytest

  repair:
    needs: test
    if: failure()
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 50 # Earlier commits point to the fault, and verify the spec.
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: '3.12'
      - run: pip install -e . pytest
      - name: Install regreen
        env:
          SOURCE: ${{ vars.REGREEN_REPOSITORY }}
        run: |
          sudo apt-get update && sudo apt-get install --yes bubblewrap
          # Ubuntu keeps bubblewrap from making its namespaces, unless told otherwise.
          sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
          cargo install --locked --git "$SOURCE" regreen
      - name: Repair
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
          OUT: ${{ runner.temp }}/regreen
        run: |
          mkdir "$OUT"
          # Status 1 means that something stays red or no patch is confirmed, which the report says.
          regreen repair --shard "$SHARD" --report "$OUT/report.md" --json >"$OUT/result.json" || [ $? = 1 ]
          jq --join-output '(.patch // .partial).diff // ""' "$OUT/result.json" >"$OUT/patch.diff"
          # A guess is for a person to read, so it never becomes patch.diff.
          for at in $(jq '.guesses | keys[]' "$OUT/result.json"); do
            jq --join-output ".guesses[$at].diff" "$OUT/result.json" >"$OUT/guess-$((at + 1)).diff"
          done
          cat "$OUT/report.md" >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: regreen-${{ matrix.shard }}
          path: ${{ runner.temp }}/regreen
