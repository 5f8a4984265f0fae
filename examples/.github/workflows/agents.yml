name: agents

on:
  pull_request:
  workflow_dispatch:
    inputs:
      task:
        description: What the agent should do
        required: true

permissions:
  contents: read

jobs:
  # Needs no key, and spends nothing.
  policy:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Get the tests of the branch that this one would go into
        uses: actions/checkout@v7
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: .base
          sparse-checkout: policy
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: 24
          package-manager-cache: false
      - name: Install
        run: |
          npm install --global ./tools/dsh-supreme.tgz
          supreme setup --profile headless --with policy/team.yml
          supreme allow project
      - name: Test the policy
        run: |
          supreme compose --check --strict
          supreme check --jsonl policy/calls.jsonl
          node policy/limits.mjs
      # A pull request could delete a rule together with its test.
      - name: Test that it is no weaker
        if: hashFiles('.base/policy/calls.jsonl') != ''
        run: |
          supreme check --jsonl .base/policy/calls.jsonl
          node .base/policy/limits.mjs
      - name: Prove that it holds in real turns
        run: supreme verify --strict --format junit --output "$RUNNER_TEMP/verify.xml"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: verify
          path: ${{ runner.temp }}/verify.xml

  agent:
    if: github.event_name == 'workflow_dispatch'
    needs: policy
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: 24
          package-manager-cache: false
      # A fresh runner's ledger is empty, so every cap is for this run alone.
      - name: Install, with a cap for this run
        run: |
          npm install --global ./tools/dsh-supreme.tgz
          supreme setup --profile headless --with policy/team.yml --set supreme-policy.budget.sessionUsd=1
          supreme allow project
      - name: Run the agent
        env:
          DEEPSEEK_API_KEY: ${{ secrets.DEEPSEEK_API_KEY }}
          TASK: ${{ inputs.task }}
        run: supreme dsh --profile headless "$TASK"
      - name: Report
        if: ${{ !cancelled() }}
        run: |
          mkdir "$RUNNER_TEMP/run"
          git add --all
          git diff --cached --binary > "$RUNNER_TEMP/run/changes.patch"
          supreme report --html "$RUNNER_TEMP/run/report.html"
          supreme report | sed 's/^/    /' >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: agent-run
          path: ${{ runner.temp }}/run
