package lattice

import (
	"math/rand/v2"
	"slices"
	"testing"
)

type coordinates [1 + MaxDepth]int

func (c coordinates) time() Time { return At(uint64(c[0]), c[1:]...) }

func randomCoordinates(rng *rand.Rand) (c coordinates) {
	edges := []int{0, 1, 2, MaxIteration - 1, MaxIteration}
	for i := range c {
		c[i] = edges[rng.IntN(len(edges))]
	}
	return c
}

func TestPackedTimesActCoordinateByCoordinate(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 20000 {
		a, b := randomCoordinates(rng), randomCoordinates(rng)
		var join, meet coordinates
		for i := range a {
			join[i], meet[i] = max(a[i], b[i]), min(a[i], b[i])
		}
		x, y := a.time(), b.time()
		if x.Join(y) != join.time() || x.Meet(y) != meet.time() || x.LessEqual(y) != (join == b) ||
			x.Compare(y) != slices.Compare(a[:], b[:]) || Unpack(x.Epoch, x.Packed()) != x {
			t.Fatalf("%v and %v: join %v, meet %v, <= %v, order %d", x, y, x.Join(y), x.Meet(y), x.LessEqual(y), x.Compare(y))
		}
	}
}

func TestJoiningTheFloorAdvancesByTheFrontier(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for range 5000 {
		var frontier Frontier
		for range 1 + rng.IntN(4) {
			frontier = frontier.Insert(randomCoordinates(rng).time())
		}
		at := randomCoordinates(rng).time()
		want := at.Join(frontier[0])
		for i, element := range frontier {
			want = want.Meet(at.Join(element))
			if frontier[:i].Beyond(element) || frontier[i+1:].Beyond(element) {
				t.Fatalf("%v is not an antichain", frontier)
			}
		}
		if got := at.Join(frontier.Floor()); got != want {
			t.Fatalf("%v advanced by %v is %v, want %v", at, frontier, got, want)
		}
	}
}

func TestSteppingAndLeaving(t *testing.T) {
	at := At(7, 1, 2, 3)
	for got, want := range map[Time]string{
		at.Next(0): "(8)", at.Next(1): "(7,2)", at.Next(2): "(7,1,3)", at.Next(3): "(7,1,2,4)",
		at.Outer(0): "(7)", at.Outer(2): "(7,1,2)", At(0, 0, 5): "(0,0,5)",
	} {
		if got.String() != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}
