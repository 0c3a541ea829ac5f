package heap

import (
	"math"
	"slices"

	"github.com/ttlsim/ttlsim/engine/internal/books"
	"github.com/ttlsim/ttlsim/engine/profile"
)

// A Group is the keys or members of one class that have the same allocations.
type Group struct {
	groupKey
	tally
	own, all *level
	alike    *tally // of all groups whose largest allocation is of the same size
	weight   int64  // how many real ones each simulated one stands for
	reach    uint32 // one whose id ends below this is a candidate
}

// A tally is how many real items there are, and how many in the sample.
type tally struct{ real, chosen int64 }

// A size is the items whose largest allocation is of one class.
type size struct {
	tally
	level
}

func (g *Group) count(real int64) {
	g.real, g.alike.real = g.real+real, g.alike.real+real
	g.own.take(real)
	g.all.take(real)
}

func (g *Group) choose(n int64) { g.chosen, g.alike.chosen = g.chosen+n, g.alike.chosen+n }

type groupKey struct {
	footprint profile.Footprint
	owner     books.Class
	inRuns    bool
}

// Group returns the group of a class's items with that footprint, of those in runs or of the others.
func (h *Heap) Group(owner books.Class, weight int64, footprint profile.Footprint, inRuns bool) *Group {
	key := groupKey{footprint, owner, inRuns}
	g := h.groups[key]
	if g == nil {
		largest := slices.Max(footprint[:])
		g = &Group{groupKey: key, weight: weight, own: &h.bySize[largest].level, all: &h.all, alike: &h.bySize[largest].tally}
		if inRuns {
			g.alike = &h.inRuns
		}
		g.reach, g.own.most, h.groups[key] = h.reachOf(g), fullLevel(largest, h.facts), g
		for _, class := range footprint {
			h.minor[class] = h.minor[class] || class != largest
		}
	}
	return g
}

func (h *Heap) reachOf(g *Group) uint32 {
	share := float64(g.weight) / float64(h.weight)
	if !g.inRuns {
		share *= candidates
	}
	return uint32(share * math.MaxUint32)
}

// Footprint returns the allocations of each of the group's items.
func (g *Group) Footprint() profile.Footprint { return g.footprint }
