# Laid over compose.yaml, this makes a Polaris for lab's own tests, on Linux. docs/testing.md has the commands.
# The name keeps its data apart from the snowlab stack's, since the tests empty the realm.
name: lab-test

services:
  postgres:
    ports:
      - 127.0.0.1:15432:5432

  polaris:
    # Each test starts its own MinIO, on a loopback port of the host.
    network_mode: host
    ports: !reset []
    environment:
      QUARKUS_HTTP_HOST: 127.0.0.1
      QUARKUS_MANAGEMENT_HOST: 127.0.0.1
      QUARKUS_DATASOURCE_JDBC_URL: jdbc:postgresql://127.0.0.1:15432/polaris
      AWS_ACCESS_KEY_ID: labtest
      AWS_SECRET_ACCESS_KEY: labtest-root-secret
    depends_on: !override
      polaris-bootstrap: {condition: service_completed_successfully}
