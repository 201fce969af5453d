package scenarios

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/lab/lab/internal/export"
	"github.com/lab/lab/internal/labtest"
	"github.com/lab/lab/internal/reconcile"
	"github.com/lab/lab/internal/report"
	"github.com/lab/lab/internal/verify"
	"github.com/lab/lab/specs"
)

// largeLab has 2,000 namespaces, 1,000 principals and 500 roles of each kind with 40 grants each.
func largeLab() string {
	const namespaces, principals, roles = 2000, 1000, 500
	var spec strings.Builder
	spec.WriteString("catalogs:\n  c:\n    type: polaris\n    location: s3://lake/c\n    storage: {endpoint: '${S3_URL}', stsUnavailable: true}\n    namespaces:\n")
	for i := range namespaces {
		fmt.Fprintf(&spec, "      n%d:\n", i)
	}
	spec.WriteString("    roles:\n")
	for i := range roles {
		var names []string
		for j := range 8 {
			names = append(names, fmt.Sprint("n", (4*i+j)%namespaces))
		}
		fmt.Fprintf(&spec, "      r%d: {grants: [{namespaces: [%s], privileges: [NAMESPACE_LIST, NAMESPACE_READ_PROPERTIES, TABLE_LIST, TABLE_READ_PROPERTIES, TABLE_READ_DATA]}]}\n",
			i, strings.Join(names, ", "))
	}
	spec.WriteString("roles:\n")
	for i := range roles {
		fmt.Fprintf(&spec, "  r%d: {catalogRoles: [c.r%[1]d]}\n", i)
	}
	spec.WriteString("principals:\n")
	for i := range principals {
		fmt.Fprintf(&spec, "  p%d: {roles: [r%d]}\n", i, i%roles)
	}
	return spec.String()
}

// With the stand-in, time and memory include the server's.
func BenchmarkLargeLab(b *testing.B) {
	l := unreachedS3(labtest.New(b).WithPolaris())
	l.Write(largeLab())
	lab := l.Open()
	plan, err := lab.Plan(b.Context())
	l.Must(err)
	_, err = lab.Apply(b.Context(), plan, reconcile.ApplyOptions{})
	l.Must(err)
	measure := func(name string, command func(b *testing.B) error) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			sent := len(l.PolarisProxy.Requests())
			for b.Loop() {
				if err := command(b); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(len(l.PolarisProxy.Requests())-sent)/float64(b.N), "requests/op")
		})
	}
	measure("export", func(b *testing.B) error {
		result, err := export.Live(b.Context(), l.Path("lab.yaml"), l.Spec(), export.Options{Load: specs.Options{LookupEnv: l.LookupEnv}})
		if len(result.Differences) > 0 {
			b.Error(result.Differences[0])
		}
		return err
	})
	measure("verify", func(b *testing.B) error {
		result, err := verify.Run(b.Context(), l.Open(), verify.DefaultLimit)
		if err == nil && (result.Tried() == 0 || len(result.Disagreements) > 0) {
			b.Errorf("%d tried, %d disagree", result.Tried(), len(result.Disagreements))
		}
		return err
	})
	measure("report", func(b *testing.B) error {
		read, err := report.Read(b.Context(), l.Open(), time.Now())
		if err != nil {
			return err
		}
		page, err := read.HTML()
		b.ReportMetric(float64(len(page)), "page-bytes")
		return err
	})
}
