package main

import (
	"fmt"
	"math/rand/v2"
	"time"
)

const cdcSumSQL = `CREATE TABLE orders (
  id bigint PRIMARY KEY, customer_id int, amount bigint, status text, updated_at timestamptz, note text
) WITH (topic = '%s');

CREATE MATERIALIZED VIEW totals WITH (topic = '%s') AS
  SELECT customer_id, count(*) AS orders, sum(amount) AS total FROM orders GROUP BY customer_id;
`

// cdcSum counts and sums a changing table of orders by customer.
func cdcSum() workload {
	return workload{
		name:     "cdc-sum",
		sql:      func(input, output string) string { return fmt.Sprintf(cdcSumSQL, input, output) },
		generate: generateOrders,
	}
}

type order struct{ id, customer, amount int }

// orderLog writes the changelog of a table of orders, in rows of about 150 bytes.
type orderLog struct {
	random     *rand.Rand
	rank       *rand.Zipf
	customers  int
	live       []order // hottest first
	lastID     int
	clock      time.Time
	written    messages
	key, value []byte
}

func generateOrders(s sizes) history {
	random := rand.New(rand.NewPCG(s.seed, 0))
	l := orderLog{
		random:    random,
		rank:      rand.NewZipf(random, 1.1, 100, uint64(s.rows-1)), // of 2 million rows, 1,000 take a third of the picks
		customers: s.groups,
		clock:     time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC),
	}
	var h history
	h.backfill = l.stage(s.rows, l.insert)
	// Hot rows lie all over the key space, not side by side at its start.
	random.Shuffle(len(l.live), func(i, j int) { l.live[i], l.live[j] = l.live[j], l.live[i] })
	h.leadIn = l.stage(s.changes/5, l.change)
	h.live = l.stage(s.changes, l.change)
	return h
}

func (l *orderLog) stage(count int, step func()) stage {
	l.written = messages{}
	for range count {
		step()
	}
	return stage{messages: l.written, answer: l.totals()}
}

// change makes 20% inserts, 10% deletes and 70% updates.
func (l *orderLog) change() {
	switch percent := l.random.IntN(100); {
	case percent < 20 || len(l.live) == 0:
		l.insert()
	case percent < 30:
		l.delete()
	default:
		l.update()
	}
}

func (l *orderLog) insert() {
	l.lastID++
	o := order{id: l.lastID, customer: l.random.IntN(l.customers), amount: l.amount()}
	l.live = append(l.live, o)
	l.write(o.id, l.row(o))
}

func (l *orderLog) delete() {
	o, last := l.pick(), len(l.live)-1
	l.write(o.id, nil)
	*o, l.live = l.live[last], l.live[:last]
}

// update gives an order a new amount and, one time in five, a new customer.
func (l *orderLog) update() {
	o := l.pick()
	o.amount = l.amount()
	if l.random.IntN(5) == 0 {
		o.customer = l.random.IntN(l.customers)
	}
	l.write(o.id, l.row(*o))
}

func (l *orderLog) pick() *order { return &l.live[l.rank.Uint64()%uint64(len(l.live))] }

func (l *orderLog) amount() int { return 1 + l.random.IntN(100_000) }

func (l *orderLog) row(o order) []byte {
	statuses := [...]string{"placed", "paid", "packed", "shipped"}
	l.clock = l.clock.Add(time.Millisecond)
	l.value = fmt.Appendf(l.value[:0], `{"id":%d,"customer_id":%d,"amount":%d,"status":"%s","updated_at":"%s","note":"ref %016x%012x"}`,
		o.id, o.customer, o.amount, statuses[l.random.IntN(len(statuses))],
		l.clock.Format("2006-01-02T15:04:05.000Z"), l.random.Uint64(), l.random.Uint64()>>16)
	return l.value
}

func (l *orderLog) write(id int, value []byte) {
	l.key = fmt.Appendf(l.key[:0], `{"id":%d}`, id)
	l.written.add(l.key, value)
}

// totals computes the view from the live rows alone.
func (l *orderLog) totals() answer {
	orders, total := map[int]int{}, map[int]int{}
	for _, o := range l.live {
		orders[o.customer]++
		total[o.customer] += o.amount
	}
	rows := answer{}
	for c := range orders {
		rows[fmt.Sprintf(`{"customer_id":%d}`, c)] = fmt.Sprintf(`{"customer_id":%d,"orders":%d,"total":%d}`, c, orders[c], total[c])
	}
	return rows
}
