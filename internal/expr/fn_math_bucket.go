package expr

import (
	"errors"
	"math"
	"slices"

	"viewd/internal/row"
)

var (
	errBucketCount    = errors.New("count must be greater than zero")
	errBucketNaN      = errors.New("operand, lower bound, and upper bound cannot be NaN")
	errBucketInfinite = errors.New("lower and upper bounds must be finite")
	errBucketEmpty    = errors.New("lower bound cannot equal upper bound")
	errNullThreshold  = errors.New("thresholds array must not contain NULLs")
)

func bucketSignatures() []signature {
	const name, doc = "width_bucket", "Which of this many equal buckets between two bounds holds the first, from 1. Outside them, 0 or one more."
	return []signature{
		{name: name, params: kinds{row.Float8, row.Float8, row.Float8, row.Int4}, result: row.Int4, fails: always,
			impl: widthBucket(row.Float8, floatBucket), doc: doc},
		{name: name, params: kinds{row.Numeric, row.Numeric, row.Numeric, row.Int4}, result: row.Int4, fails: always,
			impl: widthBucket(row.Numeric, decimalBucket), doc: doc},
		{name: name, params: kinds{anyCompatible, anyCompatibleArray}, result: row.Int4, fails: always, impl: thresholdBucket,
			doc: "How many of the sorted thresholds the first has reached."},
	}
}

func formOf(k row.Kind, d row.Datum) row.DecimalForm {
	if k == row.Numeric {
		return row.DecimalOf(d).Form
	}
	if v := row.Float(d); v-v != 0 {
		return row.DecimalFromFloat(k, v).Form
	}
	return row.Finite
}

// widthBucket leaves to inside only a value that is within the bounds.
func widthBucket(k row.Kind, inside func(v, from, to row.Datum, count int64) (int64, error)) implementation {
	within := boundsOf(row.Int4)
	return strict(func(s *scratch, args []row.Datum) (row.Datum, error) {
		v, from, to, count := args[0], args[1], args[2], row.Int(args[3])
		switch direction := row.Compare(k, to, from); {
		case count <= 0:
			return nil, errBucketCount
		case formOf(k, v) == row.NaN || formOf(k, from) == row.NaN || formOf(k, to) == row.NaN:
			return nil, errBucketNaN
		case formOf(k, from) != row.Finite || formOf(k, to) != row.Finite:
			return nil, errBucketInfinite
		case direction == 0:
			return nil, errBucketEmpty
		case row.Compare(k, from, v) == direction:
			return s.integer(0), nil
		case row.Compare(k, to, v) != direction:
			return within.check(s, count+1, true)
		}
		bucket, err := inside(v, from, to, count)
		if err != nil {
			return nil, err
		}
		return within.check(s, bucket, true)
	})
}

func floatBucket(v, from, to row.Datum, count int64) (int64, error) {
	scaled, width := float64(count)*(row.Float(v)-row.Float(from)), row.Float(to)-row.Float(from)
	if math.IsInf(scaled, 0) {
		return 0, errFloatOverflow
	}
	return int64(scaled/width + 1), nil
}

func decimalBucket(v, from, to row.Datum, count int64) (int64, error) {
	width, err := row.DecimalOf(to).Sub(row.DecimalOf(from))
	if err != nil {
		return 0, err
	}
	share, _ := row.DecimalOf(v).Sub(row.DecimalOf(from)) // no more than the width
	if share, err = share.Mul(row.Decimal{Small: count}); err == nil {
		share, err = share.Div(width)
	}
	return share.Round(0, row.Floor).Small + 1, err
}

func thresholdBucket(call *Expr, args []eval) eval {
	var thresholds []row.Datum
	kind := call.Args[0].Type.Kind
	return strictBinary(func(s *scratch, v, array row.Datum) (row.Datum, error) {
		thresholds = row.Split(thresholds[:0], array)
		if slices.ContainsFunc(thresholds, func(d row.Datum) bool { return d == nil }) {
			return nil, errNullThreshold
		}
		reached, _ := slices.BinarySearchFunc(thresholds, v, func(threshold, v row.Datum) int { return 2*row.Compare(kind, threshold, v) - 1 })
		return s.integer(int64(reached)), nil
	})(call, args)
}
