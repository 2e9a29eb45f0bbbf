package pipeline

import (
	"maps"
	"math"
	"slices"
)

// The functions here are the queries of the model's views, in plain Go.

func (e edition) large(t *tables) (rows []tuple, _ bool) {
	for id, it := range t.items {
		if it.n != nil && *it.n > e.threshold {
			rows = append(rows, tuple{id, it.n})
		}
	}
	return rows, false
}

func joined(t *tables) (rows []tuple, _ bool) {
	for id, it := range t.items {
		if team, ok := t.teams[it.team]; ok {
			rows = append(rows, tuple{id, team.name, it.n})
		}
	}
	return rows, false
}

func stats(t *tables) (rows []tuple, _ bool) {
	counts, values := map[int]int{}, map[int][]int{}
	for _, it := range t.items {
		if counts[it.team]++; it.n != nil {
			values[it.team] = append(values[it.team], *it.n)
		}
	}
	for team, count := range counts {
		row := tuple{team, count, nil, nil, nil, nil, 0}
		if ns := slices.Sorted(slices.Values(values[team])); len(ns) > 0 {
			sum := 0
			for _, n := range ns {
				sum += n
			}
			row = tuple{team, count, sum, int(math.Round(float64(sum*1000) / float64(len(ns)))), ns[0], ns[len(ns)-1]}
			row = append(row, len(slices.Compact(ns)))
		}
		rows = append(rows, row)
	}
	return rows, false
}

func sizes(t *tables) (rows []tuple, _ bool) {
	teams, _ := stats(t)
	counts := map[int]int{}
	for _, row := range teams {
		counts[row[1].(int)]++
	}
	for size, count := range counts {
		rows = append(rows, tuple{size, count})
	}
	return rows, false
}

func names(t *tables) (rows []tuple, _ bool) {
	seen := map[string]bool{}
	for _, team := range t.teams {
		if !seen[team.name] {
			seen[team.name], rows = true, append(rows, tuple{team.name})
		}
	}
	return rows, false
}

func depth(t *tables) ([]tuple, bool) {
	if len(t.book) == 0 {
		return []tuple{{0, nil}}, false
	}
	return []tuple{{len(t.book), slices.Max(slices.Collect(maps.Values(t.book)))}}, false
}

func levels(t *tables) (rows []tuple, _ bool) {
	for key, qty := range t.book {
		rows = append(rows, tuple{key[0], key[1], qty})
	}
	return rows, false
}

func ratios(t *tables) (rows []tuple, failing bool) {
	for id, team := range t.teams {
		if team.size == 0 {
			failing = true
		} else {
			rows = append(rows, tuple{id, 12 / team.size})
		}
	}
	return rows, failing
}

func teamsByName(t *tables) (rows []tuple, failing bool) {
	for id, team := range t.teams {
		rows = append(rows, tuple{team.name, id})
	}
	distinct, _ := names(t)
	return rows, len(distinct) < len(rows)
}

func reach(t *tables) (rows []tuple, _ bool) {
	paths := maps.Clone(t.edges)
	for known := 0; known < len(paths); {
		known = len(paths)
		for path := range maps.Clone(paths) {
			for edge := range t.edges {
				if edge[0] == path[1] {
					paths[[2]int{path[0], edge[1]}] = 1
				}
			}
		}
	}
	for path := range paths {
		rows = append(rows, tuple{path[0], path[1]})
	}
	return rows, false
}

func bothKinds(t *tables) (rows []tuple, _ bool) {
	for _, event := range t.events {
		rows = append(rows, tuple{event[0], event[1]})
	}
	for _, it := range t.items {
		rows = append(rows, tuple{it.team, it.n})
	}
	return rows, false
}

func overdue(t *tables) (rows []tuple, _ bool) {
	for id, it := range t.items {
		if !it.due.After(t.clock) {
			rows = append(rows, tuple{id, it.team})
		}
	}
	return rows, false
}

func (e edition) parities(t *tables) (rows []tuple, _ bool) {
	for _, event := range t.events {
		if event[1] >= e.threshold {
			rows = append(rows, tuple{event[0], event[1] % 2})
		}
	}
	return rows, false
}

func seenNumbers(t *tables) (rows []tuple, _ bool) {
	numbers := map[int]bool{}
	for _, event := range t.events {
		numbers[event[1]] = true
	}
	for n := range numbers {
		rows = append(rows, tuple{n})
	}
	return rows, false
}

func peaks(t *tables) (rows []tuple, _ bool) {
	highest := map[int]int{}
	for _, event := range t.events {
		if _, ok := t.teams[event[0]]; ok {
			highest[event[0]] = max(highest[event[0]], event[1])
		}
	}
	for team, peak := range highest {
		rows = append(rows, tuple{team, peak})
	}
	return rows, false
}
