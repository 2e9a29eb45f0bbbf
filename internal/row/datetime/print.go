package datetime

import "strconv"

// AppendDate appends a date in ISO style.
func AppendDate(dst []byte, date int64) []byte {
	switch date {
	case InfiniteDate:
		return append(dst, "infinity"...)
	case NegativeInfiniteDate:
		return append(dst, "-infinity"...)
	}
	dst, era := appendDay(dst, date)
	return append(dst, era...)
}

// AppendTimestamp appends a timestamp in ISO style, with separator before the
// time of day and zone after it.
func AppendTimestamp(dst []byte, v int64, separator byte, zone string) []byte {
	date, clock := Split(v)
	if IsInfiniteDate(date) {
		return AppendDate(dst, date)
	}
	dst, era := appendDay(dst, date)
	dst = appendPair(append(dst, separator), clock/Hour)
	dst = appendPair(append(dst, ':'), clock/Minute%60)
	dst = appendPair(append(dst, ':'), clock/Second%60)
	if fraction := clock % Second; fraction != 0 {
		dst = appendPair(appendPair(appendPair(append(dst, '.'), fraction/1e4), fraction/100%100), fraction%100)
		for dst[len(dst)-1] == '0' {
			dst = dst[:len(dst)-1]
		}
	}
	return append(append(dst, zone...), era...)
}

func appendDay(dst []byte, date int64) (out []byte, era string) {
	year, month, day := Civil(date)
	if year <= 0 {
		year, era = 1-year, " BC"
	}
	if year < 1e4 {
		dst = appendPair(appendPair(dst, int64(year/100)), int64(year%100))
	} else {
		dst = strconv.AppendInt(dst, int64(year), 10)
	}
	dst = appendPair(append(dst, '-'), int64(month))
	return appendPair(append(dst, '-'), int64(day)), era
}

func appendPair(dst []byte, n int64) []byte { return append(dst, byte('0'+n/10), byte('0'+n%10)) }
