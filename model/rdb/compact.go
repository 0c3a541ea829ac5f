package rdb

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

// A layout visits the items of a compact encoding, and reports whether it was well formed. An
// item is text or, if that is nil, a number.
type layout func(blob []byte, visit func(text []byte, number int64)) bool

const endMark = 0xff

// A cursor reads a blob. Past the end it is spent, and reads end marks.
type cursor struct {
	rest  []byte
	spent bool
}

var endMarks = bytes.Repeat([]byte{endMark}, 16)

func (c *cursor) take(n int) []byte {
	if n < 0 || n > len(c.rest) {
		c.rest, c.spent = nil, true
		return endMarks
	}
	taken := c.rest[:n]
	c.rest = c.rest[n:]
	return taken
}

func (c *cursor) byte() int { return int(c.take(1)[0]) }

func (c *cursor) uint32() int { return int(binary.LittleEndian.Uint32(c.take(4))) }

func (c *cursor) finished() bool { return !c.spent && len(c.rest) == 0 }

func intset(blob []byte, visit func([]byte, int64)) bool {
	c := cursor{rest: blob}
	width, count := c.uint32(), c.uint32()
	if width != 2 && width != 4 && width != 8 || width*count != len(c.rest) {
		return false
	}
	for item := range slices.Chunk(c.rest, width) {
		visit(nil, signed(item))
	}
	return true
}

func listpack(blob []byte, visit func([]byte, int64)) bool {
	c := cursor{rest: blob}
	total := c.uint32()
	c.take(2)
	for first := c.byte(); first != endMark; first = c.byte() {
		before := len(c.rest) + 1
		switch {
		case first < 0x80:
			visit(nil, int64(first))
		case first < 0xc0:
			visit(c.take(first&0x3f), 0)
		case first < 0xe0:
			visit(nil, int64(first<<8|c.byte())<<51>>51)
		case first < 0xf0:
			visit(c.take(first&0xf<<8|c.byte()), 0)
		case first == 0xf0:
			visit(c.take(c.uint32()), 0)
		case first <= 0xf4:
			visit(nil, signed(c.take([...]int{2, 3, 4, 8}[first-0xf1])))
		default:
			return false
		}
		// Each item ends with its own length, seven bits to a byte. Some releases pad that with a zero.
		if c.take((bits.Len(uint(before-len(c.rest))) + 6) / 7)[0] == 0 {
			c.take(1)
		}
	}
	return c.finished() && total == len(blob)
}

func ziplist(blob []byte, visit func([]byte, int64)) bool {
	c := cursor{rest: blob}
	c.take(10)
	for previous := c.byte(); previous != endMark; previous = c.byte() {
		if previous == 0xfe {
			c.take(4)
		}
		switch first := c.byte(); {
		case first < 0x40:
			visit(c.take(first), 0)
		case first < 0x80:
			visit(c.take(first&0x3f<<8|c.byte()), 0)
		case first < 0xc0:
			visit(c.take(int(binary.BigEndian.Uint32(c.take(4)))), 0)
		case first <= 0xf0 && first&0xf == 0:
			visit(nil, signed(c.take([...]int{2, 4, 8, 3}[first>>4-0xc])))
		case first == 0xfe:
			visit(nil, signed(c.take(1)))
		case first > 0xf0 && first < 0xfe:
			visit(nil, int64(first-0xf1))
		default:
			return false
		}
	}
	return c.finished()
}

func zipmap(blob []byte, visit func([]byte, int64)) bool {
	c := cursor{rest: blob}
	long := func(length int) int {
		if length == 0xfe {
			return c.uint32()
		}
		return length
	}
	c.take(1)
	for first := c.byte(); first != endMark; first = c.byte() {
		visit(c.take(long(first)), 0)
		length, unused := long(c.byte()), c.byte()
		visit(c.take(length), 0)
		c.take(unused)
	}
	return c.finished()
}
