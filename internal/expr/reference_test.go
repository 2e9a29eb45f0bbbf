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

var update = flag.Bool("update", false, "rewrite the generated files")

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
	switch {
	case k == anyKind || k == anyAsText:
		return "any"
	case k == anyElement || k == anyCompatible:
		return "T"
	case k == anyArray || k == anyCompatibleArray:
		return "T[]"
	case k.IsArray():
		return shortName(k.Element()) + "[]"
	case k == row.Float8:
		return "float8"
	}
	return typeOf(k).String()
}

// form spells a signature. It gives nothing for an operator on two kinds of
// number, which the page describes in words.
func form(s *signature) string {
	if p := s.params; isOperator(s.name) && len(p) == 2 && p[0] != p[1] && categoryOf(p[0]) == numbers && categoryOf(p[1]) == numbers &&
		exactSignature(s.name, kinds{p[0], p[0]}) != nil && exactSignature(s.name, kinds{p[1], p[1]}) != nil {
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

// referenceTable lists a topic's operators and then its functions, with a row for each name and meaning.
func referenceTable(t topic) string {
	var list []*signature
	for i, s := range t.forms {
		if s.set != nil {
			t.forms[i].doc = s.set.doc
		}
		if t.forms[i].doc != "" {
			list = append(list, &t.forms[i])
		}
	}
	if len(list) == 0 {
		return ""
	}
	order := func(s *signature) string { return fmt.Sprint(!isOperator(s.name), s.name) }
	slices.SortStableFunc(list, func(a, b *signature) int { return strings.Compare(order(a), order(b)) })
	var table strings.Builder
	fmt.Fprintf(&table, "\n### %s\n\n| Name | Forms | Gives |\n|---|---|---|\n", t.title)
	for len(list) > 0 {
		first := list[0]
		sameRow := func(s *signature) bool { return s.name == first.name && s.doc == first.doc }
		var forms []string
		for _, s := range keep(list, sameRow) {
			if spelled := form(s); spelled != "" {
				forms = append(forms, spelled)
			}
		}
		if isComparison(first.name) {
			forms = []string{"(T, T) → boolean"}
		}
		fmt.Fprintf(&table, "| `%s` | %s | %s |\n", strings.ReplaceAll(first.name, "|", `\|`), strings.Join(forms, "<br>"), first.doc)
		list = slices.DeleteFunc(list, sameRow)
	}
	return table.String()
}

func TestNoFormIsDeclaredTwice(t *testing.T) {
	for name, forms := range signatures {
		for i, s := range forms {
			if slices.ContainsFunc(forms[:i], func(other *signature) bool { return slices.Equal(s.params, other.params) }) {
				t.Errorf("%s has the form %v twice", name, s.params)
			}
		}
	}
}

func TestReferenceIsCurrent(t *testing.T) {
	page, err := os.ReadFile(referencePath)
	if err != nil {
		t.Fatal(err)
	}
	written, _, _ := strings.Cut(string(page), referenceMarker)
	want := written + referenceMarker
	for _, topic := range topics() {
		want += referenceTable(topic)
	}
	if *update {
		if err := os.WriteFile(referencePath, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(page) != want {
		t.Errorf("%s is out of date: run this test with -update", referencePath)
	}
}
