package testenv

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lab/lab/internal/testenv/programs"
)

// Loading every plugin would multiply the time to start. The last one holds the file group provider.
var trinoPlugins = []string{"memory", "iceberg", "password-authenticators"}

// Trino learns which catalogs its node serves only at a refresh every 5 s, and until then scans and
// partitioned writes fail. Nothing can be polled for it: the node is listed as active from the
// outset, and the test's rules may deny any query. So this is one period and a margin.
const trinoNodeRefresh = 7 * time.Second

// TrinoConfig is what a Trino starts with.
type TrinoConfig struct {
	// ConfigDir becomes `etc` in the server's working directory, and is only read.
	// Without one, the server has no catalogs and no access control.
	ConfigDir string
	// Env holds the values for ${ENV:X} in the files there.
	Env map[string]string
}

// TrinoServer is a running Trino that takes any user name without a password.
type TrinoServer struct {
	URL string
}

// Trino starts a server of one node, and returns once that node takes work.
func Trino(t testing.TB, config TrinoConfig) TrinoServer {
	t.Helper()
	java, home := programs.TrinoParts(need(t, programs.Trino))
	dir := trinoWorkingDir(t, home, cmp.Or(config.ConfigDir, t.TempDir()))
	port := launcher{
		name: "Trino",
		command: func(port int) *exec.Cmd {
			must(t, "configure Trino", os.WriteFile(filepath.Join(dir, "config.properties"), trinoProperties(port), 0o644))
			cmd := command(dir, java,
				"-Xmx1G", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Djdk.attach.allowAttachSelf=true",
				"-Dfile.encoding=UTF-8", "-Djava.io.tmpdir="+dir, "-Dconfig=config.properties",
				"-cp", filepath.Join(home, "lib", "*"), "io.trino.server.TrinoServer")
			for name, value := range config.Env {
				cmd.Env = append(cmd.Env, name+"="+value)
			}
			return cmd
		},
		ready:      trinoStarted,
		stopSignal: syscall.SIGKILL,
	}.launch(t)
	time.Sleep(trinoNodeRefresh)
	return TrinoServer{URL: "http://" + address(port)}
}

func trinoWorkingDir(t testing.TB, home, configDir string) string {
	t.Helper()
	configDir, err := filepath.Abs(configDir)
	must(t, "resolve Trino's ConfigDir", err)
	// Trino would take a link to nowhere for an empty folder, and start with no access control.
	_, err = os.Stat(configDir)
	must(t, "find Trino's ConfigDir", err)

	dir := t.TempDir()
	must(t, "link Trino's ConfigDir", os.Symlink(configDir, filepath.Join(dir, "etc")))
	must(t, "make Trino's plugin folder", os.Mkdir(filepath.Join(dir, "plugin"), 0o755))
	for _, plugin := range trinoPlugins {
		must(t, "link a Trino plugin", os.Symlink(filepath.Join(home, "plugin", plugin), filepath.Join(dir, "plugin", plugin)))
	}
	return dir
}

func trinoProperties(port int) []byte {
	return []byte(strings.Join([]string{
		"coordinator=true",
		"node-scheduler.include-coordinator=true",
		"node.environment=test",
		"node.bind-ip=" + loopback,
		"node.internal-address=" + loopback,
		"http-server.http.port=" + strconv.Itoa(port),
		"http-server.log.enabled=false",
		"discovery.uri=http://" + address(port),
	}, "\n"))
}

func trinoStarted(ctx context.Context, port int) error {
	var info struct{ Starting bool }
	if err := get(ctx, port, "/v1/info", &info); err != nil {
		return err
	}
	if info.Starting {
		return errors.New("still starting")
	}
	return nil
}
