package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lab/lab/internal/reconcile"
	"github.com/lab/lab/internal/remote"
	"github.com/lab/lab/internal/render"
	"github.com/lab/lab/internal/stack"
	"github.com/lab/lab/internal/suggest"
	"github.com/lab/lab/specs"
)

// flags holds the flags that several commands share.
type flags struct {
	files   []string
	envFile string
	format  format
	timeout time.Duration
	allow   []string
	yes     bool
	skip    skipList
	targets []string
}

func (f *flags) addFile(command *cobra.Command) {
	command.Args = noArguments
	command.Flags().StringArrayVarP(&f.files, "file", "f", nil, "the spec: a `path` to a file, or to a folder with a lab.yaml (default lab.yaml)")
}

func (f *flags) addSpec(command *cobra.Command) {
	f.addFile(command)
	command.Flags().Lookup("file").Usage += "; each further one is an overlay"
	f.format = "text"
	command.Flags().StringVar(&f.envFile, "env-file", "", "read variables from this `file`, not from the .env beside the spec")
	command.Flags().Var(&f.format, "format", "print text, json or markdown")
}

func (f *flags) addServers(command *cobra.Command) {
	f.addSpec(command)
	command.Flags().DurationVar(&f.timeout, "timeout", remote.DefaultTimeout, "the deadline of each request")
}

func (f *flags) addSkip(command *cobra.Command) {
	command.Flags().Var(&f.skip, "skip", "leave out storage, polaris or trino, and report it as not checked")
}

func (f *flags) addTarget(command *cobra.Command) {
	command.Flags().StringArrayVar(&f.targets, "target", nil, "only the thing with this `name`, or kind:name, with what lies in it and what it needs")
}

func (f *flags) options() stack.Options {
	return stack.Options{Timeout: f.timeout, Skip: f.skip, Targets: f.targets}
}

func (f *flags) addAllow(command *cobra.Command) {
	command.Flags().StringArrayVar(&f.allow, "allow", nil,
		"consent to `hazards`: adopt, delete, data-loss, credential or lockout, each for all or as delete:NAME for one")
}

func (f *flags) addConsent(command *cobra.Command) {
	f.addAllow(command)
	command.Flags().BoolVarP(&f.yes, "yes", "y", false, "do not ask before changing anything")
}

func noArguments(command *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%s takes no argument; name the spec with -f", command.CommandPath())
	}
	return nil
}

func (f *flags) file() (string, error) {
	switch len(f.files) {
	case 0:
		return "lab.yaml", nil
	case 1:
		return f.files[0], nil
	}
	return "", errors.New("-f is given more than once; name one spec")
}

func (f *flags) load(offline bool) (*specs.Spec, error) {
	path, options := "lab.yaml", specs.Options{EnvFile: f.envFile, Offline: offline}
	if len(f.files) > 0 {
		path, options.Overlays = f.files[0], f.files[1:]
	}
	if !offline && f.timeout <= 0 {
		return nil, errors.New("--timeout must be above zero; write it as 30s or 2m")
	}
	// The parser makes much garbage, which would otherwise double the peak of a file that is near the limits.
	const softLimit = 150 << 20
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(min(softLimit, debug.SetMemoryLimit(-1))))
	return specs.Load(path, options)
}

// text returns the renderer for a file, which knows what the flags and the command consent to.
func (f *flags) text(file *os.File, implied ...string) (render.Text, error) {
	text := textFor(file)
	var err error
	if text.Allowed, err = reconcile.Allow(slices.Concat(f.allow, implied)...); err != nil {
		return text, fmt.Errorf("--allow: %w", err)
	}
	return text, nil
}

// print writes a command's result in the chosen format.
func (f *flags) print(document any, text string) error {
	switch f.format {
	case "json":
		var err error
		if text, err = render.JSON(document); err != nil {
			return err
		}
	case "markdown":
		text = render.Markdown(text)
	}
	return printResult(text)
}

// printFailure returns the error. In Markdown it is the result too, so that a comment never shows nothing or an older plan.
func (f *flags) printFailure(command *cobra.Command, err error) error {
	if f.format != "markdown" {
		return err
	}
	return errors.Join(err, printResult(render.MarkdownFailure(command.CommandPath(), err)))
}

func printResult(text string) error {
	_, err := os.Stdout.WriteString(text)
	return err
}

// A filePath refuses the empty text, which is what an unset shell variable gives: --plan "" must not mean "any plan".
type filePath string

func (p *filePath) String() string { return string(*p) }
func (p *filePath) Type() string   { return "file" }

func (p *filePath) Set(value string) error {
	if value == "" {
		return errors.New("name a file")
	}
	*p = filePath(value)
	return nil
}

type skipList []string

func (s *skipList) String() string { return strings.Join(*s, ",") }
func (s *skipList) Type() string   { return "provider" }

func (s *skipList) Set(value string) error {
	for name := range strings.SplitSeq(value, ",") {
		if name = strings.TrimSpace(name); !slices.Contains(stack.Skippable, name) {
			return errors.New(suggest.OneOf(name, stack.Skippable))
		}
		*s = append(*s, name)
	}
	return nil
}

type format string

func (f *format) String() string { return string(*f) }
func (f *format) Type() string   { return "format" }

func (f *format) Set(value string) error {
	if known := []string{"text", "json", "markdown"}; !slices.Contains(known, value) {
		return errors.New(suggest.OneOf(value, known))
	}
	*f = format(value)
	return nil
}
