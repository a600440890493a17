# Copy this to .github/workflows/kubesweep.yml in the repository that holds your policy.yaml.
# A pull request gets a comment that says what the change would delete. A merge publishes the policy.
#
# Set these repository variables:
#   AWS_REGION            where kubesweep is deployed
#   KUBESWEEP_PACKAGE     a git URL of kubesweep that ends in #COMMIT
#   KUBESWEEP_READ_ROLE   a role that may read the parameters and plan (`kubesweep rbac --read-only`)
#   KUBESWEEP_PUSH_ROLE   a role that may write the policy's parameter. Let only the main branch assume it
name: kubesweep policy

on:
  pull_request:
    paths: [policy.yaml]
  push:
    branches: [main]
    paths: [policy.yaml]

# An older policy must never be pushed after a newer one.
concurrency: kubesweep-${{ github.ref }}

permissions: {}

env:
  KUBESWEEP_SSM_PREFIX: /kubesweep
  KUBESWEEP_PACKAGE: ${{ vars.KUBESWEEP_PACKAGE }}

defaults:
  run:
    shell: bash

jobs:
  diff:
    # A pull request from a fork gets no credentials.
    if: github.event_name == 'pull_request' && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    permissions: { contents: read, id-token: write, pull-requests: write }
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: actions/setup-node@v5
        with: { node-version: 24 }
      - name: Install kubesweep
        run: |
          npm install --prefix "$RUNNER_TEMP/kubesweep" "$KUBESWEEP_PACKAGE"
          echo "$RUNNER_TEMP/kubesweep/node_modules/.bin" >> "$GITHUB_PATH"
      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.KUBESWEEP_READ_ROLE }}
          aws-region: ${{ vars.AWS_REGION }}
      - name: Check the policy
        run: kubesweep config push policy.yaml --dry-run
      - name: Compare it with the one in use
        id: diff
        run: kubesweep diff policy.yaml --fleet -o markdown > diff.md
      - name: Comment
        # A comparison that is incomplete fails the job, and is still worth reading.
        if: ${{ !cancelled() && steps.diff.outcome != 'skipped' }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: gh pr comment "$NUMBER" --body-file diff.md --edit-last --create-if-none

  push:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    permissions: { contents: read, id-token: write }
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: actions/setup-node@v5
        with: { node-version: 24 }
      - name: Install kubesweep
        run: |
          npm install --prefix "$RUNNER_TEMP/kubesweep" "$KUBESWEEP_PACKAGE"
          echo "$RUNNER_TEMP/kubesweep/node_modules/.bin" >> "$GITHUB_PATH"
      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.KUBESWEEP_PUSH_ROLE }}
          aws-region: ${{ vars.AWS_REGION }}
      - run: kubesweep config push policy.yaml --yes
