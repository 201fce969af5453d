package main

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lab/lab/internal/textfile"
)

//go:embed starter.yaml
var starter string

func newInitCommand() *cobra.Command {
	var f flags
	command := &cobra.Command{
		Use:   "init",
		Short: "Write a starter spec",
		Long: `Init writes a spec that works at once, with buckets as folders and a catalog in SQLite.
It puts the JSON Schema beside it for your editor, adds the files that must stay out of git to .gitignore,
and never overwrites a spec.`,
		Example: `  lab init
  lab init -f lakehouse   # writes lakehouse/lab.yaml`,
		RunE: func(*cobra.Command, []string) error {
			path, err := f.file()
			if err != nil {
				return err
			}
			return writeStarter(path)
		},
	}
	f.addFile(command)
	return command
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

func writeStarter(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() || err != nil && !slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(path)) {
		path = filepath.Join(path, "lab.yaml")
	}
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists already; edit it, or name another place with -f", path)
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return err
	}
	const longestName = 40
	name := notInName.ReplaceAllString(strings.ToLower(filepath.Base(dir)), "-")
	name = cmp.Or(strings.Trim(name[:min(len(name), longestName)], "-"), "my-lab")
	if name == "null" {
		name = strconv.Quote(name)
	}
	if err := textfile.Write(path, []byte(schemaLink+"\n"+strings.Replace(starter, "LAB_NAME", name, 1)), 0o644); err != nil {
		return err
	}
	// The schema is a copy beside the spec, so that it needs no network and fits this version of lab.
	if _, err := os.Lstat(filepath.Join(dir, schemaFile)); err != nil {
		if err := textfile.Write(filepath.Join(dir, schemaFile), []byte(jsonSchema), 0o644); err != nil {
			return err
		}
	}
	if err := ignoreInGit(filepath.Join(dir, ".gitignore"), ".env", ".lab/", "secrets/"); err != nil {
		return err
	}
	next := "lab apply"
	if path != "lab.yaml" {
		next += " -f " + shellWord(path)
	}
	_, err = fmt.Printf("Wrote %s. Next: %s\n", path, next)
	return err
}

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

// shellWord quotes a text where needed, so that a suggested command can be pasted.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

func ignoreInGit(path string, patterns ...string) error {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	present := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	missing := slices.DeleteFunc(patterns, func(pattern string) bool { return slices.Contains(present, pattern) })
	if len(missing) == 0 {
		return nil
	}
	if len(text) > 0 && text[len(text)-1] != '\n' {
		text = append(text, '\n')
	}
	return textfile.Write(path, append(text, strings.Join(missing, "\n")+"\n"...), 0o644)
}
