package rowtest

import (
	"math/rand/v2"
	"strings"

	"viewd/internal/row"
)

func quote(element string) string {
	return `"` + strings.NewReplacer(`"`, `\"`, `\`, `\\`).Replace(element) + `"`
}

func arrayEdges(element row.Kind) []string {
	var all []string
	for _, text := range Edges(element) {
		all = append(all, quote(text))
	}
	a, b := all[0], all[1]
	lists := [][]string{{}, {"NULL"}, {a}, {b}, {a, b}, {b, a}, {a, "NULL"}, {"NULL", a, a}, all}
	edges := make([]string, len(lists))
	for i, list := range lists {
		edges[i] = "{" + strings.Join(list, ",") + "}"
	}
	return edges
}

// arrayLiteral draws often on a few elements, so that arrays have some in common.
func arrayLiteral(r *rand.Rand, element row.Kind) string {
	edges := Edges(element)
	return Pick(r, "", "", "", "", "", " ", "[1:2]=", "[1] = ") + "{" + repeat(r, 4, Pick(r, ",", " , "), func() string {
		text := Pick(r, Pick(r, edges[:2]...), Pick(r, edges...), Literal(r, element))
		bare := strings.NewReplacer(`"`, `\"`, `\`, `\\`, ",", `\,`, "{", `\{`, "}", `\}`).Replace(text)
		return Pick(r, quote(text), quote(text), quote(text), bare, bare, Pick(r, "NULL", "null"))
	}) + "}"
}
