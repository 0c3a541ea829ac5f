package command

import (
	"math"
	"strconv"
	"strings"
)

// Kind is the type of a Reply, as RESP3 has them.
type Kind uint8

const (
	Nil Kind = iota
	NilArray
	Status
	Error
	Integer
	Bulk
	Verbatim
	Double
	Array
	Set
	Map // Items alternate between name and value
)

// A Reply is a command's answer.
type Reply struct {
	Kind  Kind
	Text  string
	Int   int64
	Items []Reply
}

var ok = status("OK")

func status(text string) Reply { return Reply{Kind: Status, Text: text} }
func bulk(text string) Reply   { return Reply{Kind: Bulk, Text: text} }
func array(items ...Reply) Reply {
	return Reply{Kind: Array, Items: items}
}

func integer[T ~int | ~int64](n T) Reply { return Reply{Kind: Integer, Int: int64(n)} }

func boolean(b bool) Reply {
	if b {
		return integer(1)
	}
	return integer(0)
}

func double(n float64) Reply {
	format := byte('g')
	if size := math.Abs(n); size >= 1e-6 && size < 1e17 {
		format = 'f'
	}
	text := strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(n, format, -1, 64), "+"))
	return Reply{Kind: Double, Text: strings.Replace(text, "e-0", "e-", 1)}
}

// each returns an array with one reply for each item.
func each[T any](items []T, reply func(T) Reply) Reply {
	out := Reply{Kind: Array, Items: make([]Reply, len(items))}
	for i, item := range items {
		out.Items[i] = reply(item)
	}
	return out
}

func (r Reply) as(kind Kind) Reply { r.Kind = kind; return r }

var oneLine = strings.NewReplacer("\r", " ", "\n", " ")

// Failure returns an error reply. Its text starts with a code such as ERR.
func Failure(text string) Reply { return Reply{Kind: Error, Text: oneLine.Replace(text)} }
