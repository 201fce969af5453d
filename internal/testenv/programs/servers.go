package programs

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

const trinoVersion = "434"

// The servers that tests start.
var (
	MinIO = Program{
		Name: "minio-server", Version: "2025.01.20.14.49.07",
		executable: "minio", check: printsVersion,
	}
	SeaweedFS = Program{
		Name: "seaweedfs", Version: "4.18",
		executable: "weed", check: func(path string) error { return runsAs(nil, path, "version") },
	}
	// Postgres is found by its initdb, which works only with the server beside it.
	Postgres = Program{
		Name: "postgresql", Version: "18.6",
		executable: "initdb", refusesRoot: true, check: checkPostgres,
	}
	Trino = Program{
		Name: "trino-server", Version: trinoVersion,
		executable: "trino-server", alongside: []string{"openjdk=17"}, check: checkTrino,
	}

	// Servers are what `make test` needs.
	Servers = []Program{MinIO, SeaweedFS, Postgres, Trino, IcebergREST, PyIceberg, Chromium}
)

// PostgresServer returns the server that belongs to an initdb.
func PostgresServer(initdb string) string {
	return filepath.Join(filepath.Dir(initdb), "postgres")
}

// TrinoParts returns the Java and the folder of jars and plugins that belong to conda-forge's launcher.
func TrinoParts(launcher string) (java, home string) {
	bin := filepath.Dir(launcher)
	return filepath.Join(bin, "java"), filepath.Join(filepath.Dir(bin), "opt", "trino-server")
}

func checkPostgres(initdb string) error {
	account, err := Unprivileged()
	if err != nil {
		return err
	}
	for _, path := range []string{initdb, PostgresServer(initdb)} {
		if err := runsAs(account, path, "--version"); err != nil {
			if account != nil {
				return fmt.Errorf("as user %s: %w", unprivilegedUser, err)
			}
			return err
		}
	}
	return nil
}

// Unlike the other servers, Trino has to be the pinned version: its settings change between releases.
func checkTrino(launcher string) error {
	java, home := TrinoParts(launcher)
	if _, err := os.Stat(filepath.Join(home, "lib", "trino-main-"+trinoVersion+".jar")); err != nil {
		return fmt.Errorf("%s is not conda-forge's Trino %s", launcher, trinoVersion)
	}
	return printsVersion(java)
}

func printsVersion(path string) error {
	return runsAs(nil, path, "--version")
}

func runsAs(account *syscall.Credential, path, argument string) error {
	cmd := exec.Command(path, argument)
	cmd.Dir = "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: account}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s does not run (%w) %s", path, err, bytes.TrimSpace(output))
	}
	return nil
}
