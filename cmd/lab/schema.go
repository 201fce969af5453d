package main

import (
	_ "embed"

	"github.com/spf13/cobra"
)

//go:generate go run -C ../.. ./internal/specdoc
//go:embed lab.schema.json
var jsonSchema string

func newSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of lab.yaml",
		Long: `Schema prints the JSON Schema with which an editor completes and checks a spec.
Save it beside the spec, and start the spec with this line, as lab init does:

  ` + schemaLink,
		Example: `  lab schema > ` + schemaFile,
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return printResult(jsonSchema) },
	}
}

const (
	schemaFile = "lab.schema.json"
	schemaLink = "# yaml-language-server: $schema=" + schemaFile
)
