name: test
on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

jobs:
  # All of .ci/run, with the Polaris of examples/stack in place of the stand-in.
  polaris:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    env:
      COMPOSE_FILE: examples/stack/compose.yaml:examples/stack/compose.test.yaml
      LAB_TEST_POLARIS_URL: http://127.0.0.1:8181
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Let Chromium make its sandbox
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Start Polaris
        run: |
          secret=$(openssl rand -hex 16)
          echo "::add-mask::$secret"
          sed "s/=$/=$secret/" examples/stack/.env.example > examples/stack/.env
          echo "LAB_TEST_POLARIS_CLIENT_SECRET=$secret" >> "$GITHUB_ENV"
          docker compose up --wait polaris
      - run: .ci/run
      - if: failure()
        run: docker compose logs --tail 200
