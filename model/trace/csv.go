package trace

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/cespare/xxhash/v2"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/model"
)

// What a column of a cache trace holds.
const (
	timeColumn = iota
	keyColumn
	keySizeColumn
	valueSizeColumn
	opColumn
	ttlColumn
	countColumn
	roles
)

// headings has the names that Meta's releases use, and those that people give Twitter's columns.
var headings = map[string]int{
	"optime": timeColumn, "timestamp": timeColumn, "time": timeColumn,
	"key": keyColumn, "anonymizedkey": keyColumn, "keysize": keySizeColumn,
	"size": valueSizeColumn, "valuesize": valueSizeColumn,
	"op": opColumn, "operation": opColumn, "ttl": ttlColumn, "opcount": countColumn,
}

// A table reads rows of cells. A key may hold the separator, so any extra cells are part of it.
type table struct {
	separator byte
	width     int
	columns   [roles]int // -1 if absent
	header    []byte
	cells     [][]byte
	fault     error // of the header
}

const separators = ",;\t|"

// headedFormat is Meta's kvcache trace, whose columns differ from release to release:
// https://github.com/facebook/CacheLib
func headedFormat(line []byte) parser {
	for _, separator := range []byte(separators) {
		t := &table{separator: separator, header: slices.Clone(line)}
		names := bytes.Split(bytes.TrimRight(line, string(separator)), []byte{separator})
		for role := range t.columns {
			t.columns[role] = slices.IndexFunc(names, func(name []byte) bool {
				found, ok := headings[strings.Map(lowerLetter, string(name))]
				return ok && found == role
			})
		}
		if t.width = len(names); t.columns[keyColumn] >= 0 && t.columns[opColumn] >= 0 {
			if t.columns[valueSizeColumn] < 0 {
				t.fault = errors.New("the header has no size column")
			}
			return t
		}
	}
	return nil
}

func lowerLetter(r rune) rune {
	if !unicode.IsLetter(r) {
		return -1
	}
	return unicode.ToLower(r)
}

// twitterFormat has no header: https://github.com/twitter/cache-trace
func twitterFormat(line []byte) parser {
	for _, separator := range []byte(separators) {
		t := &table{separator: separator, width: 7, columns: [roles]int{0, 1, 2, 3, 5, 6, -1}}
		// A row that is nearly right is a mistake to report, not a title to pass over.
		cells := bytes.Split(line, []byte{separator})
		_, timed := seconds(bytes.Trim(cells[0], `"`))
		if len(cells) >= 6 && (timed || slices.ContainsFunc(cells, func(cell []byte) bool { return operation(bytes.Trim(cell, `" `)) != Unknown })) {
			return t
		}
	}
	return nil
}

func (t *table) has() (times, ttls bool) {
	return t.columns[timeColumn] >= 0, t.columns[ttlColumn] >= 0
}

func (t *table) parse(line []byte, r *Request) (bool, error) {
	if t.fault != nil || bytes.Equal(line, t.header) {
		return false, t.fault
	}
	cells, start := t.cells[:0], 0
	for i, b := range line {
		if b == t.separator {
			cells, start = append(cells, line[start:i]), i+1
			if len(cells) > maxCells {
				return false, errors.New("there are too many cells")
			}
		}
	}
	t.cells = append(cells, line[start:])
	err := t.read(t.cells, r)
	if err != nil && bytes.ContainsRune(line, '"') {
		err = t.read(t.unquoted(line), r)
	}
	if err != nil && len(bytes.Trim(line, separators+`" `)) == 0 {
		return false, nil
	}
	return true, err
}

const maxCells = 10_000

func (t *table) unquoted(line []byte) (cells [][]byte) {
	reader := csv.NewReader(bytes.NewReader(line))
	reader.Comma, reader.TrimLeadingSpace = rune(t.separator), t.separator != '\t'
	texts, _ := reader.Read() // a fault leaves too few cells
	for _, text := range texts {
		cells = append(cells, []byte(text))
	}
	return cells
}

func (t *table) read(cells [][]byte, r *Request) error {
	for len(cells) > t.width && len(cells[len(cells)-1]) == 0 {
		cells = cells[:len(cells)-1]
	}
	extra, keyAt := len(cells)-t.width, t.columns[keyColumn]
	if extra < 0 {
		return fmt.Errorf("there are %d cells, and a row has %d", len(cells), t.width)
	}
	key := cells[keyAt]
	if extra > 0 {
		key = bytes.Join(cells[keyAt:keyAt+extra+1], []byte{t.separator})
		cells = slices.Concat(cells[:keyAt], cells[keyAt+extra:])
	}
	if key = bytes.TrimSpace(key); len(key) == 0 {
		return errors.New("the key is missing")
	}
	var err error
	number := func(role int, name string, absent, most int64) int64 {
		if t.columns[role] < 0 {
			return absent
		}
		n, ok := whole(cells[t.columns[role]])
		if !ok || n > most {
			err = fmt.Errorf("the %s is not a whole number from 0 to %d", name, most)
		}
		return n
	}
	r.Key = xxhash.Sum64(key)
	r.TTL = engine.Millis(1000 * number(ttlColumn, "TTL", 0, math.MaxUint32))
	r.Count = int32(max(1, number(countColumn, "op_count", 1, 1e6)))
	r.ValueLen = int32(number(valueSizeColumn, "value size", 0, model.MaxValueBytes))
	r.KeyLen = int32(number(keySizeColumn, "key size", int64(len(key)), model.MaxValueBytes))
	if column := t.columns[timeColumn]; column >= 0 {
		var ok bool
		if r.At, ok = seconds(cells[column]); !ok {
			return errors.New("the time is not a number of seconds")
		}
	}
	if r.Op = operation(cells[t.columns[opColumn]]); r.Op == Unknown {
		name := strings.ToLower(string(bytes.TrimSpace(cells[t.columns[opColumn]])))
		if r.Words = []string{name}; !PlainName(name) || strings.Contains(name, ".") {
			return errors.New("the operation is not a word such as get or set")
		}
	}
	return err
}

// PlainName reports whether text is like a command's name, and so unlike a key or a secret.
func PlainName(text string) bool {
	return text != "" && len(text) <= 24 && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz_.") == ""
}

func operation(name []byte) Op {
	switch string(name) {
	case "get", "gets", "GET", "get_lease", "GET_LEASE":
		return Get
	case "set", "SET", "set_lease", "SET_LEASE":
		return Set
	case "add":
		return Add
	case "replace", "cas":
		return Replace
	case "incr", "decr":
		return Touch
	case "delete", "DELETE":
		return Delete
	}
	if clean := bytes.ToLower(bytes.TrimSpace(name)); !bytes.Equal(clean, name) {
		return operation(clean)
	}
	return Unknown
}

// whole reads a whole number that is not negative.
func whole(cell []byte) (int64, bool) {
	n := int64(0)
	for _, b := range cell {
		if n = 10*n + int64(b-'0'); b-'0' > 9 || n > 1e15 {
			f, err := strconv.ParseFloat(string(bytes.TrimSpace(cell)), 64)
			return int64(f), err == nil && f >= 0 && f <= 1e15 && f == math.Trunc(f)
		}
	}
	return n, len(cell) > 0
}

// seconds reads a time, to the microsecond.
func seconds(cell []byte) (time.Duration, bool) {
	const latest = 9e9
	if n, ok := whole(cell); ok {
		return time.Duration(n) * time.Second, n < latest
	}
	f, err := strconv.ParseFloat(string(bytes.TrimSpace(cell)), 64)
	return time.Duration(math.Round(f*1e6)) * time.Microsecond, err == nil && f >= 0 && f < latest
}
