package demo

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"viewd/internal/topic"
)

// usualOrders is about how many orders are open: few enough that each change shows in the totals.
const usualOrders = 12

type branch struct{ name, region string }

type product struct {
	name             string
	listCents, cents int
}

type order struct{ id, branch, product, quantity int }

// change is one transaction of the shop's.
type change struct {
	description string
	records     []*topic.Records
}

// shop makes up the traffic, the same on every run. A branch's or a product's id is its index plus one.
type shop struct {
	random   *rand.Rand
	regions  []string
	branches []branch
	products []product
	orders   []order
	lastID   int
	turn     int
}

func newShop() *shop {
	return &shop{
		random:   rand.New(rand.NewPCG(1, 1)),
		regions:  []string{"north", "south", "west"},
		branches: []branch{{"Harbour", "north"}, {"Market", "south"}, {"Station", "west"}, {"Bridge", "north"}},
		products: []product{{"kettle", 3000, 3000}, {"lamp", 4500, 4500}, {"mug", 750, 750}, {"teapot", 1900, 1900}},
	}
}

func (s *shop) opening() change {
	c := change{description: fmt.Sprintf("insert %d shops, %d products and %d orders", len(s.branches), len(s.products), usualOrders)}
	for i := range s.branches {
		c.records = append(c.records, s.branchRecord(i))
	}
	for i := range s.products {
		c.records = append(c.records, s.productRecord(i))
	}
	for range usualOrders {
		c.records = append(c.records, s.placeOrder().records...)
	}
	return c
}

// next goes through every kind of change in turn, and cancels as many orders as it places.
func (s *shop) next() change {
	kinds := [...]func() change{s.placeOrder, s.cancelOrder, s.reprice, s.amendOrder, s.placeOrder, s.moveBranch, s.cancelOrder}
	kind := kinds[s.turn%len(kinds)]
	s.turn++
	return kind()
}

func (s *shop) placeOrder() change {
	s.lastID++
	o := order{s.lastID, s.random.IntN(len(s.branches)), s.random.IntN(len(s.products)), 1 + s.random.IntN(5)}
	s.orders = append(s.orders, o)
	return single(orderRecord(o), "insert %s", s.describe(o))
}

func (s *shop) amendOrder() change {
	o := &s.orders[s.random.IntN(len(s.orders))]
	was := *o
	o.quantity = o.quantity%5 + 1
	return single(orderRecord(*o), "update %s, now %d", s.describe(was), o.quantity)
}

func (s *shop) cancelOrder() change {
	i := s.random.IntN(len(s.orders))
	o := s.orders[i]
	s.orders = slices.Delete(s.orders, i, i+1)
	return single(record("orders", o.id, nil), "delete %s", s.describe(o))
}

func (s *shop) reprice() change {
	i := s.random.IntN(len(s.products))
	p := &s.products[i]
	was := p.cents
	if p.cents = p.listCents; was == p.listCents {
		p.cents = p.listCents * 4 / 5
	}
	return single(s.productRecord(i), "update product %s: price %s, now %s", p.name, money(was), money(p.cents))
}

func (s *shop) moveBranch() change {
	i := s.random.IntN(len(s.branches))
	b := &s.branches[i]
	was := b.region
	b.region = s.regions[(slices.Index(s.regions, was)+1)%len(s.regions)]
	return single(s.branchRecord(i), "update shop %s: region %s, now %s", b.name, was, b.region)
}

func (s *shop) describe(o order) string {
	b := s.branches[o.branch]
	return fmt.Sprintf("order %d: %d x %s at %s (%s)", o.id, o.quantity, s.products[o.product].name, b.name, b.region)
}

func (s *shop) branchRecord(i int) *topic.Records {
	return record("shops", i+1, fmt.Appendf(nil, `{"name":%q,"region":%q}`, s.branches[i].name, s.branches[i].region))
}

func (s *shop) productRecord(i int) *topic.Records {
	return record("products", i+1, fmt.Appendf(nil, `{"name":%q,"price":%s}`, s.products[i].name, money(s.products[i].cents)))
}

func orderRecord(o order) *topic.Records {
	return record("orders", o.id, fmt.Appendf(nil, `{"shop_id":%d,"product_id":%d,"quantity":%d}`, o.branch+1, o.product+1, o.quantity))
}

func record(name string, id int, value []byte) *topic.Records {
	records := &topic.Records{Topic: name, Partitions: 1}
	records.Add(fmt.Appendf(nil, `{"id":%d}`, id), value)
	return records
}

func single(records *topic.Records, format string, args ...any) change {
	return change{fmt.Sprintf(format, args...), []*topic.Records{records}}
}

func money(cents int) string { return fmt.Sprintf("%d.%02d", cents/100, cents%100) }
