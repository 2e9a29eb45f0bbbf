package expr

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"viewd/internal/row"
)

var update = flag.Bool("update", false, "rewrite the tables in docs/types.md")

const (
	referencePath   = "../../docs/types.md"
	referenceMarker = "<!-- The rest is generated: go test ./internal/expr -run Reference -update -->\n"
)

// documented lists the signatures that SQL can call, by name.
func documented() (list []*signature) {
	for _, name := range slices.Sorted(maps.Keys(signatures)) {
		list = append(list, keep(signatures[name], func(s *signature) bool { return s.doc != "" })...)
	}
	return list
}

func shortName(k row.Kind) string {
	switch k {
	case anyKind, anyAsText:
		return "any"
	case row.Float8:
		return "float8"
	default:
		return typeOf(k).String()
	}
}

// form spells a signature. It gives nothing for an operator on two kinds of one
// family, which the page describes in words.
func form(s *signature) string {
	if a, b := s.params[0], s.param(1); isOperator(s.name) && a != b && categoryOf(a) == categoryOf(b) {
		return ""
	}
	var names []string
	for _, k := range s.params {
		names = append(names, shortName(k))
	}
	if s.variadic {
		names = append(names, "...")
	}
	return fmt.Sprintf("(%s) → %s", strings.Join(names, ", "), shortName(s.result))
}

func referenceTable(title string, operators bool) string {
	var table strings.Builder
	fmt.Fprintf(&table, "\n## %s\n\n| Name | Forms | Gives |\n|---|---|---|\n", title)
	for list := keep(documented(), func(s *signature) bool { return isOperator(s.name) == operators }); len(list) > 0; {
		first := list[0]
		alike := func(s *signature) bool { return s.name == first.name && s.doc == first.doc }
		var forms []string
		for _, s := range keep(list, alike) {
			if spelled := form(s); spelled != "" {
				forms = append(forms, spelled)
			}
		}
		if isComparison(first.name) {
			forms = []string{"(any, the same) → boolean"}
		}
		fmt.Fprintf(&table, "| `%s` | %s | %s |\n", strings.ReplaceAll(first.name, "|", `\|`), strings.Join(forms, "<br>"), first.doc)
		list = slices.DeleteFunc(list, alike)
	}
	return table.String()
}

func TestReferenceIsCurrent(t *testing.T) {
	page, err := os.ReadFile(referencePath)
	if err != nil {
		t.Fatal(err)
	}
	written, _, _ := strings.Cut(string(page), referenceMarker)
	want := written + referenceMarker + referenceTable("Operators", true) + referenceTable("Functions", false)
	if *update {
		if err := os.WriteFile(referencePath, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(page) != want {
		t.Errorf("%s is out of date: run this test with -update", referencePath)
	}
}
