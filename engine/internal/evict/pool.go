package evict

import (
	"slices"

	"github.com/ttlsim/ttlsim/engine/internal/keyspace"
	"github.com/ttlsim/ttlsim/engine/internal/slots"
)

// A pool is the best candidates sampled so far, best last.
type pool []candidate

const poolSize = 16

// A candidate keeps the score that it had when it was sampled. Higher goes first.
type candidate struct {
	score int64
	pos   slots.Pos
	db    *keyspace.DB
}

func (c candidate) evict() int64 { return keyspace.Evict(c.db, c.pos) }

func (p *pool) admit(c candidate) {
	i := 0
	for i < len(*p) && (*p)[i].score < c.score {
		i++
	}
	switch {
	case len(*p) < poolSize:
		*p = slices.Insert(*p, i, c)
	case i > 0:
		copy(*p, (*p)[1:i])
		(*p)[i-1] = c
	}
}

func (p *pool) takeBest() candidate {
	best := (*p)[len(*p)-1]
	*p = (*p)[:len(*p)-1]
	return best
}
